"""Read a PDF: from its pages' regions to paragraphs, tables, notes, headers and footers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pypdfium2 as pdfium

from ...modeling.errors import InputError, first_line
from .composing import RAISED, Content, Paragraph, Table, TableCell
from .document import BlockKind, check_size
from .markers import MARKER
from .pages import find_furniture
from .pdf_layout import (
    Flow,
    Grid,
    Line,
    columns_of,
    find_lines,
    find_regions,
    heads_table,
    joined,
    read_down,
    strips_of,
    without_line_numbers,
)
from .pdf_pages import Page, Word
from .plain_text import SHORT_LINE, goes_on

_MOST_WORDS_ON_SCAN = 30  # a scanner, an archive or a court may stamp a line on it
_NOTE_MARK = re.compile(r"\d{1,3}|[*†‡]+|[ivx]{1,4}")
_BACK_LINK = "↩\ufe0e\ufe0f"


@dataclass
class _Lines:
    """A paragraph."""

    lines: list[Line]
    ends_short: bool = False
    note: str = ""

    @property
    def page(self) -> int:
        return self.lines[0].words[0].page


def pdf_content(path: Path) -> Content:
    pages = _read_pages(path)
    without_line_numbers(pages)
    strips = [strips_of(find_lines(page)) for page in pages]
    furniture: dict[BlockKind, Content] = defaultdict(list)
    for page, place, kind, text in find_furniture([[joined(strip).text for strip in each] for each in strips]):
        if kind == BlockKind.HEADER and heads_table(strips[page][place : place + 2]):
            continue
        furniture[kind].append(Paragraph(kind, page=page + 1).add(" ".join(text.split())))
        strips[page][place] = []
    regions = [
        list(find_regions(list(filter(None, each)), page.rules)) for each, page in zip(strips, pages, strict=True)
    ]
    stamps = [
        Paragraph(BlockKind.HEADER).add(text) for text in dict.fromkeys(text for page in pages for text in page.stamps)
    ]
    comments = [
        Paragraph(BlockKind.COMMENT, page=number).add(text)
        for number, page in enumerate(pages, start=1)
        for text in page.comments
    ]
    return [*furniture[BlockKind.HEADER], *stamps, *_Body(regions).content(), *comments, *furniture[BlockKind.FOOTER]]


def _read_pages(path: Path) -> list[Page]:
    pages, size = [], 0
    try:
        with path.open("rb") as file, pdfium.PdfDocument(file) as pdf:
            pdf.init_forms()
            for number, page in enumerate(pdf, start=1):
                pages.append(Page(page, number, pdf.formenv))
                check_size(size := size + sum(len(word.text) + 1 for word in pages[-1].words))
                page.close()
    except OSError as error:
        raise InputError(error.strerror) from error
    except pdfium.PdfiumError as error:
        raise InputError(f"damaged, locked with a password, or no PDF ({first_line(error)})") from error
    scans = sum(page.is_picture and len(page.words) <= _MOST_WORDS_ON_SCAN for page in pages)
    if 2 * scans > len(pages) or not any(not word.text.startswith("[unread") for page in pages for word in page.words):
        raise InputError("this PDF is scanned, or has no text. Run it through OCR first, for example with ocrmypdf")
    return pages


class _Body:
    def __init__(self, pages: Sequence[Sequence[Flow | Grid]]) -> None:
        self._pages = pages
        flows = [region.lines for page in pages for region in page if isinstance(region, Flow)]
        sizes: Counter[int] = Counter()
        for line in (line for page in pages for region in page for line in _lines_of(region)):
            sizes[round(line.size)] += len(line.words)
        self._size = sizes.most_common(1)[0][0] if sizes else 0
        self._heading_sizes = sorted((size for size in sizes if size > 1.15 * self._size), reverse=True)
        self._right = max((line.right for lines in flows for line in lines), default=0)
        pairs = [pair for lines in flows for pair in pairwise(lines)]
        wrapped = [pair for pair in pairs if pair[1].text[:1].islower()]
        steps = Counter(round((below.baseline - above.baseline) / below.size, 1) for above, below in wrapped)
        self._leading = steps.most_common(1)[0][0] if steps else 1.2
        self._parts: list[_Lines | Grid] = []
        self._notes: list[_Lines] = []
        self._marks: dict[str, list[tuple[bool, Word]]] = defaultdict(list)  # those that have no note yet

    def content(self) -> Content:
        for regions in self._pages:
            for region in regions:
                if isinstance(region, Grid):
                    self._add_grid(region, opens_page=region is regions[0])
                else:
                    self._add_flow(region)
        parts = [*self._parts, *self._notes]
        return [self._table(part) if isinstance(part, Grid) else self._paragraph(part) for part in parts]

    def _add_grid(self, grid: Grid, opens_page: bool) -> None:
        self._find_marks(_lines_of(grid))
        last = self._parts[-1] if self._parts else None
        if opens_page and isinstance(last, Grid) and (whole := _continued(last, grid)):
            self._parts[-1] = whole
        else:
            self._parts.append(grid)

    def _add_flow(self, flow: Flow) -> None:
        """A column's or a page's first line may go on with the paragraph before."""
        last = self._parts[-1] if self._parts else None
        for index, paragraph in enumerate(self._paragraphs(flow.lines)):
            if self._is_note(paragraph, self._notes[-1] if self._notes and index else None):
                self._notes.append(paragraph)
                continue
            self._find_marks(paragraph.lines)
            if not index and isinstance(last, _Lines) and _goes_on(last, paragraph.lines[0]):
                last.lines += paragraph.lines
                last.ends_short = paragraph.ends_short
            else:
                self._parts.append(paragraph)

    def _paragraphs(self, lines: Sequence[Line], is_cell: bool = False) -> list[_Lines]:
        paragraphs: list[_Lines] = []
        left, right = min((line.left for line in lines), default=0), max((line.right for line in lines), default=0)
        if not any(line.text[:1].islower() for line in lines) and not is_cell:  # no line shows where they wrap
            right = max(right, self._right)
        for line in lines:
            last = paragraphs[-1] if paragraphs else None
            is_close = last and line.baseline - last.lines[-1].baseline < (1.2 * self._leading + 0.05) * line.size
            if last and is_close and _goes_on(last, line):
                last.lines.append(line)
            else:
                paragraphs.append(_Lines([line]))
            paragraphs[-1].ends_short = line.right - left + 3 * line.size < SHORT_LINE * (right - left)
        return paragraphs

    def _find_marks(self, lines: Sequence[Line]) -> None:
        for line in lines:
            for before, word in zip([line.words[0], *line.words], line.words, strict=False):
                if word.is_raised and _NOTE_MARK.fullmatch(word.text):
                    may_be_power = before.text[-1:].isdigit() or (len(before.text) < 3 and before.text.isalpha())
                    self._marks[word.text].append((may_be_power, word))

    def _is_note(self, paragraph: _Lines, earlier: _Lines | None) -> bool:
        """It begins with a mark that the text has had, and is set apart as notes are."""
        line = paragraph.lines[0]
        first, is_small = line.words[0], line.size < 0.93 * self._size
        mark, links_back = _NOTE_MARK.match(first.text), paragraph.lines[-1].text.endswith(tuple(_BACK_LINK))
        rest = first.text[mark.end() :].lstrip(".)") if mark else ""
        if mark and self._marks[mark[0]] and not rest[:1].islower() and (is_small or first.is_raised or links_back):
            _, cited = min(self._marks.pop(mark[0]), key=lambda one: one[0])
            paragraph.note = cited.note = str(id(cited))
            first.text, first.is_raised = rest, False
            for word in paragraph.lines[-1].words[-2:]:
                word.text = word.text.rstrip(_BACK_LINK)
        elif earlier and earlier.page == paragraph.page and is_small and line.baseline > earlier.lines[-1].baseline:
            paragraph.note = earlier.note
        return bool(paragraph.note)

    def _paragraph(self, part: _Lines) -> Paragraph:
        size, words = round(part.lines[0].size), [word for line in part.lines for word in line.words]
        paragraph = Paragraph(page=part.page, note=part.note)
        if part.note:
            paragraph.kind = BlockKind.NOTE
        elif any(word.is_field for word in words):
            paragraph.kind = BlockKind.FIELD
        elif size in self._heading_sizes and len(part.lines) <= 3:
            paragraph.kind, paragraph.level = BlockKind.HEADING, min(self._heading_sizes.index(size) + 1, 9)
        for line in part.lines:
            for number, word in enumerate(line.words):
                paragraph.add(" " * bool(word.before) if number else "\n")
                if word.note:
                    paragraph.add("", "note", word.note)
                    continue
                paragraph.add(
                    word.text.translate(RAISED) if word.is_raised else word.text, "link" * bool(word.link), word.link
                )
        return paragraph

    def _table(self, grid: Grid) -> Table:
        grid = grid.with_headers_joined()

        def cell(lines: list[Line]) -> TableCell:
            paragraphs = self._paragraphs(read_down(strips_of(lines)), is_cell=True)
            return TableCell(list(map(self._paragraph, paragraphs)))

        return Table([list(map(cell, grid.cells(row))) for row in grid.rows])


def _lines_of(region: Flow | Grid) -> list[Line]:
    return region.lines if isinstance(region, Flow) else [line for row in region.rows for line in row]


def _goes_on(paragraph: _Lines, line: Line) -> bool:
    last = paragraph.lines[-1]
    opens_note = line.words[0].is_raised and line.words[0].text.isdecimal() and paragraph.lines[0].words[0].is_raised
    if abs(line.size - last.size) > 0.08 * line.size or opens_note:
        return False
    is_other_level = bool(MARKER.match(line.text)) and abs(line.left - last.left) > line.size / 2
    return goes_on(paragraph.lines[0].text, last.text, line.text, paragraph.ends_short or is_other_level)


def _continued(grid: Grid, rest: Grid) -> Grid | None:
    """As one table, if the next page's has the same columns. A header that is repeated there goes."""
    columns = columns_of(grid.columns + rest.columns)
    if not max(len(grid.columns), len(rest.columns)) <= len(columns) < len(grid.columns) + len(rest.columns) - 1:
        return None
    repeats_header = [line.text for line in grid.rows[0]] == [line.text for line in rest.rows[0]]
    whole, rows = Grid(grid.rows, columns), rest.rows[repeats_header:]
    above, below = whole.cells(grid.rows[-1]), whole.cells(rows[0] if rows else ())
    if rows and (
        not below[0] or any(one and other and _breaks_off(one, other) for one, other in zip(above, below, strict=True))
    ):
        for one, other in zip(above, below, strict=True):  # the page ended inside this row
            shift = one[-1].baseline + one[-1].size - other[0].baseline if one and other else 0
            for line in other:
                line.baseline += shift
        grid.rows[-1] += rows.pop(0)
    grid.rows.extend(rows)
    return whole


def _breaks_off(cell: list[Line], rest: list[Line]) -> bool:
    return rest[0].text[:1].islower() and not cell[0].text[:1].islower() and not cell[-1].text.endswith(".")
