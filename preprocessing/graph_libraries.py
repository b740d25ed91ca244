"""A graph as NetworkX's, or as PyTorch Geometric's."""

from collections.abc import Sequence
from typing import Any

from ..modeling.graph import Graph, edges_of, spans_of


def to_networkx(graph: Graph) -> Any:
    """Convert a graph for NetworkX.

    Args:
        graph: From a parser or a graph column.

    Returns:
        A `MultiDiGraph`, since two nodes may have several edges. Nodes keep their indices, and have `start`, `end`,
        `concept` and `is_top`. Edges have `relation`.
    """
    import networkx  # here, since each of the two libraries is slow to import

    concepts, tops = ([] if found is None else list(found) for found in (graph.get("concepts"), graph.get("tops")))
    result = networkx.MultiDiGraph(formalism=graph.get("formalism") or "")
    for node, (start, end) in enumerate(spans_of(graph)):
        concept = concepts[node] if concepts else ""
        result.add_node(node, start=int(start), end=int(end), concept=concept, is_top=node in tops)
    for source, target, relation in edges_of(graph):
        result.add_edge(int(source), int(target), relation=relation)
    return result


def to_pyg(graph: Graph, relations: Sequence[str] | None = None) -> Any:
    """Convert a graph for PyTorch Geometric.

    Args:
        graph: From a parser or a graph column.
        relations: One list for all graphs gives ids that they share. By default the graph's own, sorted.

    Returns:
        A `Data` with `edge_index`, `edge_type`, `spans`, `is_top`, and the lists `concepts` and `relations`.
        `edge_type` counts from 1 in `relations`, as a model's config does, and is 0 for any other relation.
    """
    import torch
    from torch_geometric.data import Data

    names = sorted(set(graph["relations"])) if relations is None else relations
    ids = {relation: index for index, relation in enumerate(names, start=1)}
    is_top = torch.zeros(len(graph["starts"]), dtype=torch.bool)
    is_top[list(graph.get("tops") or [])] = True
    return Data(
        num_nodes=len(graph["starts"]),
        edge_index=torch.tensor([graph["sources"], graph["targets"]], dtype=torch.long),
        edge_type=torch.tensor([ids.get(relation, 0) for relation in graph["relations"]], dtype=torch.long),
        spans=torch.tensor(spans_of(graph), dtype=torch.long).view(-1, 2),
        is_top=is_top,
        concepts=list(graph.get("concepts") or []),
        relations=list(graph["relations"]),
    )
