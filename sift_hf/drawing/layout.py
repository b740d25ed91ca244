"""Place a graph's words and arcs on a grid of character cells, which the SVG and the terminal share."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..modeling.graph import Graph, edges_of, spans_of

_MAX_LABEL = 40
_GAP = 2
_ARC_MARGIN = 3  # cells that an arc needs beside its label


@dataclass
class Column:
    """A node, or a word that is none."""

    word: str  # empty for a node with no anchor
    concept: str = ""  # empty if it is the word itself
    node: int | None = None
    is_top: bool = False
    contribution: float | None = None
    left: int = 0
    width: int = 0

    @property
    def note(self) -> str:
        parts = ["top"] if self.is_top else []
        if self.contribution is not None:
            parts.append(f"{self.contribution:+.2g}")
        return " ".join(parts)


@dataclass
class Arc:
    head: int  # the index of a column
    dependent: int
    label: str
    status: str = "kept"  # in a diff
    start: int = 0  # the cell at its head
    end: int = 0  # the cell at its dependent
    level: int = 0  # 1 is nearest to the words


@dataclass
class Layout:
    columns: list[Column] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)

    @property
    def width(self) -> int:
        return max((column.left + column.width for column in self.columns), default=0)

    @property
    def levels(self) -> int:
        return max((arc.level for arc in self.arcs), default=0)


def printable(text: str, limit: int = _MAX_LABEL) -> str:
    """One short line, without what a terminal would obey or XML would refuse."""
    line = "".join(
        "\ufffd" if unicodedata.category(char) in ("Cc", "Cs", "Cn") or _reorders(char) else char
        for char in " ".join(text.split())
    )
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _reorders(char: str) -> bool:
    return unicodedata.bidirectional(char) in ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def cell_width(text: str) -> int:
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def lay_out(text: str, graph: Graph, contributions: Mapping[int, float] | None = None) -> Layout:
    columns = _columns(text, graph, contributions or {})
    place = {column.node: index for index, column in enumerate(columns)}
    arcs = [Arc(place[source], place[target], printable(relation)) for source, target, relation in edges_of(graph)]
    return arrange(columns, arcs)


def arrange(columns: list[Column], arcs: list[Arc]) -> Layout:
    """Copies of them, with their places."""
    columns = [replace(column) for column in columns]
    arcs = _place(columns, arcs)
    heights = [0] * Layout(columns).width
    for arc in sorted(arcs, key=lambda arc: abs(arc.end - arc.start)):
        left, right = sorted((arc.start, arc.end))
        arc.level = 1 + max(heights[left : right + 1])
        heights[left : right + 1] = [arc.level] * (right + 1 - left)
    return Layout(columns, arcs)


def _columns(text: str, graph: Graph, contributions: Mapping[int, float]) -> list[Column]:
    spans, tops = spans_of(graph), {*_listed(graph, "tops")}
    concepts = _listed(graph, "concepts") or [""] * len(spans)
    positions, uncovered = _positions(graph, len(text)), list(text)
    placed: list[tuple[tuple[int, int], Column]] = []
    for node, (start, end) in enumerate(spans):
        word, concept = printable(text[start:end]), printable(concepts[node])
        concept = (concept or "?") if not word else concept if concept != word else ""
        placed.append((positions[node], Column(word, concept, node, node in tops, contributions.get(node))))
        uncovered[start:end] = " " * (end - start)
    placed += [((word.start(), 0), Column(printable(word[0]))) for word in re.finditer(r"\S+", "".join(uncovered))]
    return [column for _, column in sorted(placed, key=lambda item: item[0])]


def _listed(graph: Mapping[str, object], name: str) -> list:
    values = graph.get(name)
    return [] if values is None else list(values)  # type: ignore[call-overload]


def _positions(graph: Graph, text_length: int) -> dict[int, tuple[int, int]]:
    """Sort keys. A node with no anchor goes just before the nearest one that has one, which keeps its arcs short."""
    neighbours = defaultdict(list)
    for source, target, _ in edges_of(graph):
        neighbours[source].append(target)
        neighbours[target].append(source)
    positions = {node: (start, 0) for node, (start, end) in enumerate(spans_of(graph)) if start < end}
    queue = list(positions)
    for node in queue:
        for other in neighbours[node]:
            if other not in positions:
                positions[other] = (positions[node][0], positions[node][1] - 1)
                queue.append(other)
    return {node: positions.get(node, (text_length, 0)) for node in range(len(graph["starts"]))}


def _place(columns: list[Column], arcs: list[Arc]) -> list[Arc]:
    """Give each end of an arc a cell of its own, and move the columns apart until every label fits."""
    # Ends are ordered so that arcs which nest do not cross: leftward from near to far, then rightward from far to near.
    ends: dict[int, list[tuple[int, int, int, int, bool]]] = defaultdict(list)
    for number, arc in enumerate(arcs):
        for own, other, is_head in ((arc.head, arc.dependent, True), (arc.dependent, arc.head, False)):
            side = (other > own) - (other < own)
            ends[own].append((side, -other, -number if side > 0 else number, number, is_head))
    cells: dict[tuple[int, bool], int] = {}
    left = 0
    for index, column in enumerate(columns):
        offsets, cursor = {}, 0
        for side, _, _, number, is_head in sorted(ends[index]):
            offsets[number, is_head] = cursor
            cursor += cell_width(arcs[number].label) + _ARC_MARGIN if side == 0 and not is_head else 2
        used = max(cursor - 1, 0)
        column.width = max(used, *map(cell_width, (column.word, column.concept, column.note)))
        indent = (column.width - used) // 2
        for (number, is_head), offset in offsets.items():
            if (number, not is_head) in cells:
                room = cell_width(arcs[number].label) + _ARC_MARGIN
                left = max(left, cells[number, not is_head] + room - indent - offset)
        cells.update({end: left + indent + offset for end, offset in offsets.items()})
        column.left = left
        left += column.width + _GAP
    return [replace(arc, start=cells[number, True], end=cells[number, False]) for number, arc in enumerate(arcs)]


def wrap(layout: Layout, max_width: int) -> list[Layout]:
    """An arc is drawn in its dependent's row. A head from another row is repeated there, as ↑word or ↓word."""
    if layout.width <= max_width:
        return [layout]
    arcs_into = defaultdict(list)
    for arc in layout.arcs:
        arcs_into[arc.dependent].append(arc)
    rows, start, count = [], 0, len(layout.columns)
    while start < count:
        stop, row = start + 1, _row(layout.columns, arcs_into, range(start, start + 1))
        while stop < count and (longer := _row(layout.columns, arcs_into, range(start, stop + 1))).width <= max_width:
            stop, row = stop + 1, longer
        rows.append(row)
        start = stop
    return rows


def _row(columns: list[Column], arcs_into: dict[int, list[Arc]], own: range) -> Layout:
    arcs = [arc for index in own for arc in arcs_into[index]]
    shown = sorted({*own, *(arc.head for arc in arcs)})
    place = {index: position for position, index in enumerate(shown)}
    return arrange(
        [columns[index] if index in own else _repeated(columns[index], index < own.start) for index in shown],
        [replace(arc, head=place[arc.head], dependent=place[arc.dependent]) for arc in arcs],
    )


def _repeated(column: Column, is_above: bool) -> Column:
    return Column(("↑" if is_above else "↓") + (column.word or column.concept))
