"""`diff`, and the comparison that it returns."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..drawing.layout import lay_out, printable
from ..drawing.svg import to_svg
from ..modeling.errors import InputError
from ..modeling.graph import Graph, Parser, check_graph, check_text, spans_of
from ..modeling.match_sides import Side, match
from ..parsers.loading import load_parser
from ..preprocessing.output import write_text

_STATUSES = ("changed", "unmatched", "kept")
_MAX_SHOWN_CHARACTERS = 400


@dataclass(repr=False)
class Diff:
    """`edges` is the data. A notebook shows the picture, and `print` a list."""

    edges: list[dict[str, Any]]
    _texts: Sequence[str]
    _graphs: Sequence[Graph]

    @property
    def svg(self) -> str:
        layouts = list(map(lay_out, self._texts, self._graphs))
        for arc, edge in zip((arc for layout in layouts for arc in layout.arcs), self.edges, strict=True):
            arc.status = edge["status"]
        return to_svg(layouts, [self._summary, "Orange: changed. Dashed blue: unmatched. Grey: kept."])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the SVG."""
        write_text(Path(path), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    @property
    def _summary(self) -> str:
        counts = Counter(edge["status"] for edge in self.edges)
        return f"Edges: {', '.join(f'{counts[status]} {status}' for status in _STATUSES)}."

    def __repr__(self) -> str:
        lines = [
            f"{name}: {printable(text, _MAX_SHOWN_CHARACTERS)}" for name, text in zip("AB", self._texts, strict=True)
        ]
        lines.append("")
        for edge in sorted(self.edges, key=lambda edge: _STATUSES.index(edge["status"])):
            source, relation, target = (printable(edge[name]) for name in ("source", "relation", "target"))
            lines.append(f"{edge['status']:11}{'AB'[edge['side']]}  {source} -{relation}-> {target}")
        return "\n".join([*lines, "", self._summary])


def diff(
    text: str,
    text_pair: str,
    graph: Graph | None = None,
    graph_pair: Graph | None = None,
    *,
    parser: Parser | str | None = None,
) -> Diff:
    """Say of each edge of two texts' graphs whether the other text has it.

    An edge is "kept" if so, "changed" if the other text has both its words and not the edge, and "unmatched" if it
    lacks one of them. A graph that is not given comes from `parser`, or else from the bundled one.
    """
    texts, graphs = [text, text_pair], []
    parse = load_parser(parser) if isinstance(parser, str | os.PathLike) else parser
    for one, given in zip(texts, (graph, graph_pair), strict=True):
        check_text(one)
        graphs.append((parse or _bundled_parser())([one])[0] if given is None else given)
        check_graph(graphs[-1], one)
    first, second = (found.get("formalism") for found in graphs)
    if first and second and first != second:
        raise InputError(f"one graph is {first} and the other {second}: give both graphs, or one parser for both")
    return Diff(list_edges(texts, graphs, match(texts, graphs)), texts, graphs)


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


@cache
def _bundled_parser() -> Parser:
    return load_parser("dm")
