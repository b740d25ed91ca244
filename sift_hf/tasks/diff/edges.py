"""Two texts' graphs, with what became of each edge."""

from collections import Counter
from collections.abc import Sequence

from ...drawing.layout import lay_out, printable
from ...drawing.svg import to_svg
from ...inference.explanations import list_edges
from ...modeling.errors import InputError
from ...modeling.graph import Graph
from ...modeling.match_pairing import match

_STATUSES = ("changed", "unmatched", "kept")
_MAX_SHOWN_CHARACTERS = 400


class EdgeDiff:
    def __init__(self, texts: Sequence[str], graphs: Sequence[Graph]) -> None:
        first, second = (graph.get("formalism") for graph in graphs)
        if first and second and first != second:
            raise InputError(f"one graph is {first} and the other {second}: give both graphs, or one parser for both")
        self.texts, self.graphs, self.edges = texts, graphs, list_edges(texts, graphs, match(texts, graphs))

    @property
    def svg(self) -> str:
        layouts = list(map(lay_out, self.texts, self.graphs))
        for arc, edge in zip((arc for layout in layouts for arc in layout.arcs), self.edges, strict=True):
            arc.status = edge["status"]
        return to_svg(layouts, [self._summary, "Orange: changed. Dashed blue: unmatched. Grey: kept."])

    @property
    def _summary(self) -> str:
        counts = Counter(edge["status"] for edge in self.edges)
        return f"Edges: {', '.join(f'{counts[status]} {status}' for status in _STATUSES)}."

    def __str__(self) -> str:
        lines = [
            f"{name}: {printable(text, _MAX_SHOWN_CHARACTERS)}" for name, text in zip("AB", self.texts, strict=True)
        ]
        lines.append("")
        for edge in sorted(self.edges, key=lambda edge: _STATUSES.index(edge["status"])):
            source, relation, target = map(printable, (edge["source"], edge["relation"], edge["target"]))
            lines.append(f"{edge['status']:11}{'AB'[edge['side']]}  {source} -{relation}-> {target}")
        return "\n".join([*lines, "", self._summary])
