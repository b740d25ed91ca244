"""`diff`, and the comparison that it returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..drawing.layout import lay_out, printable
from ..drawing.picture import Picture
from ..drawing.svg import to_svg
from ..modeling.errors import InputError
from ..modeling.graph import Graph, Parser
from ..modeling.match_sides import match
from ..parsers.missing_graphs import complete_graphs
from ..prediction.edges import list_edges

_STATUSES = ("changed", "unmatched", "kept")
_MAX_SHOWN_CHARACTERS = 400


@dataclass(repr=False)
class Diff(Picture):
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
    parser: Parser | str | Sequence[str] | None = None,
) -> Diff:
    """Say of each edge of two texts' graphs whether the other text has it.

    An edge is "kept" if so, "changed" if the other text has both its words and not the edge, and "unmatched" if it
    lacks one of them. A graph that is not given comes from `parser`, or else from the bundled one.
    """
    texts = [text, text_pair]
    graphs = complete_graphs(texts, [graph, graph_pair], parser)
    first, second = (found.get("formalism") for found in graphs)
    if first and second and first != second:
        raise InputError(f"one graph is {first} and the other {second}: give both graphs, or one parser for both")
    return Diff(list_edges(texts, graphs, match(texts, graphs)), texts, graphs)
