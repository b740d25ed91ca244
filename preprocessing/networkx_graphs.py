"""A graph as NetworkX's."""

from typing import Any

from ..modeling.graph import Graph, edges_of, spans_of


def to_networkx(graph: Graph) -> Any:
    """A `MultiDiGraph`, since two nodes may have several edges.

    Nodes keep their indices, and have `start`, `end`, `concept` and `is_top`. Edges have `relation`.
    """
    import networkx  # here, since nothing else needs it and it is slow to import

    concepts, tops = ([] if found is None else list(found) for found in (graph.get("concepts"), graph.get("tops")))
    result = networkx.MultiDiGraph(formalism=graph.get("formalism") or "")
    for node, (start, end) in enumerate(spans_of(graph)):
        concept = concepts[node] if concepts else ""
        result.add_node(node, start=int(start), end=int(end), concept=concept, is_top=node in tops)
    for source, target, relation in edges_of(graph):
        result.add_edge(int(source), int(target), relation=relation)
    return result
