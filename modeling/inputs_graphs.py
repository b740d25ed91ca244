"""One example's graphs as the rows of `graph_nodes`, `graph_edges` and `graph_concepts`."""

from collections.abc import Mapping, Sequence

from transformers import PreTrainedTokenizerBase

from .configuration_sift import SiftConfigBase
from .graph import Graph, Span, apply_control, edges_of, spans_of
from .inputs_wordpieces import Wordpieces, align_nodes, concept_texts, encode_texts

_MAX_CONCEPT_PIECES = 32


def pieces_of_nodes(graphs: Sequence[Graph], example: Wordpieces) -> list[dict[int, Span]]:
    """For each graph, the nodes that were not cut off, and the positions of their wordpieces."""
    aligned = (
        align_nodes(spans_of(graph), example.pieces[side], example.is_truncated) for side, graph in enumerate(graphs)
    )
    return [{node: span for node, span in enumerate(spans) if span is not None} for spans in aligned]


def nodes_read(graph: Graph, pieces: Mapping[int, Span], config: SiftConfigBase) -> list[int]:
    """For the authors a top with no edge is no node. In AMR it is the whole of a sentence such as "Hello"."""
    tops = graph.get("tops")
    if tops is None or config.keep_lone_tops or graph.get("formalism") == "amr":
        return list(pieces)
    lone_tops = set(tops).difference(graph["sources"], graph["targets"])
    return [node for node in pieces if node not in lone_tops]


def graph_inputs(
    texts: Sequence[str],
    graphs: Sequence[Graph],
    pieces: Sequence[Mapping[int, Span]],
    relation_ids: Mapping[str, int],
    config: SiftConfigBase,
    tokenizer: PreTrainedTokenizerBase,
) -> dict[str, list[list[int]]]:
    nodes: list[list[int]] = []
    edges: list[list[int]] = []
    unanchored: dict[int, str] = {}
    for side, graph in enumerate(graphs):
        kept = {node: row for row, node in enumerate(nodes_read(graph, pieces[side], config), start=len(nodes))}
        nodes += [[*pieces[side][node], side] for node in kept]
        floating = [node for node in kept if pieces[side][node] == (0, 0)]
        if floating and graph.get("concepts") is not None and len(graph["concepts"]) > 0:
            words = concept_texts(graph)
            unanchored.update({kept[node]: " " + words[node] for node in floating})
        whole = [edge for edge in edges_of(graph) if edge[0] in kept and edge[1] in kept]
        seen = apply_control(config.graph_control, texts[side], list(kept), whole, spans_of(graph))
        edges += [[kept[source], kept[target], relation_ids.get(relation, 0)] for source, target, relation in seen]
    concepts = []
    if unanchored and config.unaligned_nodes == "concept":
        options = {"add_special_tokens": False, "truncation": True, "max_length": _MAX_CONCEPT_PIECES}
        spelled = encode_texts(tokenizer, list(unanchored.values()), **options)["input_ids"]
        concepts = [[node, piece] for node, ids in zip(unanchored, spelled, strict=True) for piece in ids]
    return {"graph_nodes": nodes, "graph_edges": edges, "graph_concepts": concepts}
