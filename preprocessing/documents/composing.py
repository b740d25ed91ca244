"""From the paragraphs and tables that a reader found to one `Document`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from .cleaning import shortened
from .document import CELL_BORDER, Block, BlockKind, Cell, Document, Inline, Marker, check_size
from .outline import outlined

RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")  # 10² is not 102
UNNAMED = re.compile(r"column \d+")
_LONGEST_NAME, _WIDEST = 80, 1000


@dataclass
class Paragraph:
    kind: BlockKind = BlockKind.PARAGRAPH
    markers: list[Marker] = field(default_factory=list)
    level: int = 0
    page: int = 0
    line: int = 0
    note: str = ""  # the name by which marks cite it
    pieces: list[str] = field(default_factory=list)
    inlines: list[Inline] = field(default_factory=list)
    length: int = 0

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, text: str, inline: str = "", value: str = "", checksum: str = "") -> "Paragraph":
        """Pieces of one link make one inline."""
        start, self.length = self.length, self.length + len(text)
        self.pieces += [text] * bool(text)
        if inline:
            if self.inlines and self.inlines[-1][1:3] == (inline, value) and self.inlines[-1].span[1] >= start - 1:
                start = self.inlines.pop().span[0]
            self.inlines.append(Inline((start, self.length), inline, value, checksum))
        return self


@dataclass
class TableCell:
    content: list["Paragraph | Table"]
    rows: int = 1
    columns: int = 1


class Table(NamedTuple):
    rows: list[list[TableCell]]
    header_rows: int = 1  # 0 for records, whose fields name themselves


Content = list[Paragraph | Table]


def paragraphs_of(content: Content) -> Iterator[Paragraph]:
    for part in content:
        if isinstance(part, Paragraph):
            yield part
        else:
            yield from paragraphs_of([inner for row in part.rows for cell in row for inner in cell.content])


def as_kind(content: Content, kind: BlockKind, note: str = "") -> Content:
    for paragraph in paragraphs_of(content):
        paragraph.kind, paragraph.level, paragraph.note = kind, 0, note
    return content


def compose(content: Content, format: str) -> Document:
    """A blank line parts paragraphs. A table's row is a line, with bars between its cells."""
    writer = _Writer()
    writer.write(content, None)
    anchors = {inline.value: inline.span[0] for inline in writer.inlines[::-1] if inline.kind == "note"}
    blocks = [block._replace(anchor=anchors.get(note)) for block, note in writer.blocks]
    bare = "".join(writer.bare)
    return Document("".join(writer.text), bare, outlined(bare, blocks), tuple(writer.inlines), format)


class _Writer:
    def __init__(self) -> None:
        self.text: list[str] = []
        self.bare: list[str] = []
        self.blocks: list[tuple[Block, str]] = []
        self.inlines: list[Inline] = []
        self._length, self._gap, self._numbers = 0, "", count()

    def write(self, content: Content, cell: Cell | None) -> None:
        for part in content:
            if isinstance(part, Paragraph):
                self._paragraph(part, cell)
            else:
                self._table(part)

    def _paragraph(self, paragraph: Paragraph, cell: Cell | None) -> None:
        whole = paragraph.text.rstrip()
        text = whole.lstrip("\n") if paragraph.kind == BlockKind.CODE else whole.lstrip()
        if not text and not paragraph.markers and not paragraph.inlines:
            return
        markers = "".join(f"{marker.text} " for marker in paragraph.markers)
        self.text += [self._gap, markers, text]
        self.bare += [self._gap.replace("|", CELL_BORDER), markers, text]
        start = self._length + len(self._gap) + len(markers)
        self._length, self._gap = start + len(text), "\n" if cell else "\n\n"
        check_size(self._length)
        for inline in paragraph.inlines:
            first, last = (start + min(max(at - len(whole) + len(text), 0), len(text)) for at in inline.span)
            self.inlines.append(inline._replace(span=(first, last)))
        kind = BlockKind.CELL if cell and paragraph.kind == BlockKind.PARAGRAPH else paragraph.kind
        place = paragraph.level, paragraph.page, paragraph.line
        self.blocks.append((Block(kind, (start, self._length), tuple(paragraph.markers), *place, cell), paragraph.note))

    def _table(self, table: Table) -> None:
        grid, number = list(_grid(table.rows)), next(self._numbers)
        names = _column_names(grid, table.header_rows)
        self._gap = "\n\n" * bool(self._length)
        for index, row in enumerate(grid):
            header = _text_of(row[0].cell) if row and names else ""
            own, last, size = Cell(number, next(self._numbers), header, (), names), 0, self._length
            for column, cell, is_repeat in row:
                if not is_repeat and not any(one.text.strip() or one.markers for one in paragraphs_of(cell.content)):
                    continue
                borders = "| " * (column - last)
                self._gap = f" {borders}" if self._length > size else self._gap + borders
                columns = names[column : column + cell.columns] if index >= table.header_rows else ()
                content: Content = [Paragraph().add(_text_of(cell))] if is_repeat else cell.content
                self.write(content, own._replace(columns=columns, is_repeat=is_repeat))
                last = column
        self._gap = "\n\n" * bool(self._length)


class _Placed(NamedTuple):
    column: int
    cell: TableCell
    is_repeat: bool


def _grid(rows: Iterable[list[TableCell]]) -> Iterator[list[_Placed]]:
    """A cell that covers several rows stands in each of them."""
    covering: dict[int, TableCell] = {}
    for cells in rows:
        row = [_Placed(column, cell, True) for column, cell in covering.items()]
        column = 0
        for cell in cells:
            while column in covering:
                column += covering[column].columns
            row.append(_Placed(column, replace(cell, columns=min(max(cell.columns, 1), _WIDEST)), False))
            column += row[-1].cell.columns
        covering = {column: replace(cell, rows=cell.rows - 1) for column, cell, _ in row if cell.rows > 1}
        yield sorted((one for one in row if not one.is_repeat or _text_of(one.cell)), key=lambda one: one.column)


def _text_of(cell: TableCell) -> str:
    first = next(filter(None, (paragraph.text.strip() for paragraph in paragraphs_of(cell.content))), "")
    return shortened(" ".join(first[: 2 * _LONGEST_NAME].split()), _LONGEST_NAME)


def _column_names(grid: Sequence[list[_Placed]], header_rows: int) -> tuple[str, ...]:
    if not header_rows or not any(grid):
        return ()
    if len(grid) > 2 and any(one.cell.columns > 1 for one in grid[0]):  # which the next row divides
        header_rows = max(header_rows, 2)
    parts: list[list[str]] = [[] for _ in range(max(row[-1].column + row[-1].cell.columns for row in grid if row))]
    for column, cell, is_repeat in (one for row in grid[:header_rows] for one in row):
        for covered in parts[column : column + cell.columns]:
            covered += [] if is_repeat else [_text_of(cell)]
    return distinct_names([" ".join(filter(None, each)) for each in parts])


def distinct_names(headers: Sequence[str]) -> tuple[str, ...]:
    counts = Counter(headers)
    return tuple(
        name if name and counts[name] == 1 else f"{name} (column {number})" if name else f"column {number}"
        for number, name in enumerate(headers, start=1)
    )
