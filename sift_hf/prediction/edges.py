"""A pair's edges as plain data, each with what became of it in the other text."""

from collections.abc import Sequence
from typing import Any

from ..modeling.graph import Graph, spans_of
from ..modeling.match_sides import Side


def list_edges(texts: Sequence[str], graphs: Sequence[Graph], sides: Sequence[Side]) -> list[dict[str, Any]]:
    """The first graph's edges in its own order, then the second's. A node with no anchor goes by its concept."""
    edges = []
    for number, (text, graph, side) in enumerate(zip(texts, graphs, sides, strict=True)):
        spans = [[int(start), int(end)] for start, end in spans_of(graph)]
        words = [text[start:end] or word for (start, end), word in zip(spans, side.own.words, strict=True)]
        for (source, target, relation), status in zip(side.own.given_edges, side.statuses(), strict=True):
            named = {"source": words[source], "relation": relation, "target": words[target], "status": status}
            edges.append({"side": number, **named, "source_span": spans[source], "target_span": spans[target]})
    return edges
