"""Find the header of a sheet or a delimited file, name the cells under it, and leave out a row of totals."""

import heapq
import logging
import math
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple, Self

from ...modeling.errors import InputError, excerpt
from ..columns.access import name_key, split_names
from ..columns.label_cells import to_score
from ..numbers import to_number
from ..text_files import check_encoding

logger = logging.getLogger(__name__)


Row = tuple[int, list[str]]  # a line or row number, and its cells
NO_HEADER = "The header may be missing: if the first row is an example, name the columns with --column_names"
_SAMPLE_ROWS, _MAX_TITLE_ROWS, _MAX_FOOTER_ROWS = 50, 10, 5

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?(?: rows| count)?|sum|average|mean)[\s:]*(?:\(?\d+(?: \w+)?\)?)?", re.I
)
_COUNT = re.compile(r"\d+ \w+")


class Hints(NamedTuple):
    """What a file cannot say about itself."""

    encoding: str | None = None
    column_names: Sequence[str] | None = None
    expected: Collection[str] | None = None  # names of columns that the caller could use
    keeps_blank_rows: bool = False  # between other rows, for a caller whose output must line up with the file
    max_rows: int | None = None  # a longer table is refused before it is read

    @classmethod
    def checked(cls, encoding: str | None, column_names: str | Sequence[str] | None, expected: Any = None) -> Self:
        check_encoding(encoding)
        return cls(encoding, split_names(column_names), expected)

    def expects(self, names: Iterable[str]) -> bool:
        return not set(map(name_key, self.expected or [])).isdisjoint(map(name_key, names))


NO_HINTS = Hints()


def used_width(cells: Sequence[str]) -> int:
    """Blank cells at the end do not count: spreadsheets pad rows, and some writers end each with a delimiter."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def are_names(cells: Sequence[str]) -> bool:
    names = [cell.strip() for cell in cells if cell.strip()]
    return all(len(name.split()) <= 6 and name[-1] not in ".!" and to_number(name) is None for name in names)


def find_header(rows: Iterable[Row], hints: Hints) -> Row:
    """Among the first non-empty rows, where titles may stand above it."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise InputError("the table is empty")
    if hints.column_names:
        is_written = list(map(name_key, sample[0][1])) == list(map(name_key, hints.column_names))
        return sample[0][0] if is_written else 0, list(hints.column_names)
    [(usual_width, _)] = Counter(used_width(cells) for _, cells in sample[len(sample) // 2 :]).most_common(1)
    for index, (number, cells) in enumerate(sample[: min(_MAX_TITLE_ROWS, len(sample) - 1)]):
        filled, is_narrow = [cell.strip() for cell in cells if cell.strip()], used_width(cells) < usual_width
        is_set_off = sample[index + 1][0] > number + 1
        is_dated = any(cell[0].isdigit() or cell[-1] == ":" for cell in filled)  # as in "Exported:, 1 May"
        # A title is one cell, or is set off from the table. A header may lack its first name.
        is_title = (len(filled) == 1 and (is_narrow or usual_width > 2)) or (is_set_off and (is_narrow or is_dated))
        if hints.expects(cells) or not is_title:
            return sample[index if hints.expects(cells) or are_names(cells) else 0]
    return sample[0]


def lacks_header(names: Sequence[str], rows: Sequence[dict[str, Any]]) -> bool:
    """Whether the names hold a number or a sentence, and each is of a kind with cells under it."""
    return any(_kind(name) != "words" for name in names) and all(
        _kind(name) in {_kind(row[name] or "") for row in rows} for name in names
    )


def _kind(cell: str) -> str:
    if to_number(cell) is not None:
        return "number"
    return "sentence" if len(cell.split()) > 6 or cell.rstrip().endswith((".", "!", "?")) else "words"


def widths(rows: Iterable[Row], header: Row, hints: Hints) -> range:
    """The numbers of cells that a row may have. Some writers leave out the empty ones at the end.

    A stray line break cuts a row in two, and one of the parts then has no more than half of its cells, rounded up.
    Under names that the user gave, any row may be short.
    """
    number, names = header
    sample = islice((len(cells) for line, cells in rows if line > number), _SAMPLE_ROWS)
    counts = Counter(min(length, used_width(names)) for length in sample)
    usual = max(2, max(counts, key=lambda width: (counts[width], width), default=0))
    return range(0 if hints.column_names else min(used_width(names), usual, (usual + 3) // 2), len(names) + 1)


def fits(cells: Sequence[str], allowed: range) -> bool:
    return used_width(cells) < allowed.stop and (len(cells) >= allowed.start or reads_as_total(cells))


class HeadedRows:
    """Rows of cells as records. `unit` is what the rows' numbers count.

    `blank_rows` are those that `rows` leaves out, each with its number of cells. A mere empty line has at most one.
    """

    def __init__(
        self, rows: Iterable[Row], blank_rows: Mapping[int, int], source: object, unit: str, hints: Hints
    ) -> None:
        self.rows, self.unit = rows, unit
        self.header = number, cells = find_header(rows, hints)
        self.widths = widths(rows, self.header, hints)
        self.names = [" ".join(cell.split()) for cell in cells]
        self.advice = "" if hints.column_names or hints.expects(cells) or are_names(cells) else f". {NO_HEADER}"
        for name, count in Counter(self.names).items():
            if name and count > 1:
                raise InputError(f"{unit} {number}: the header has {name!r} twice. {NO_HEADER}")
        if number > next(iter(rows))[0]:
            logger.warning("%s: the header is on %s %d; what is above it is a title.", source, unit, number)
        unnamed = [index for index, name in enumerate(self.names) if not name]
        last_rows = deque[Row](maxlen=_MAX_FOOTER_ROWS)
        for number, cells in self._body():
            last_rows.append((number, cells))
            if self._is_header(cells):
                logger.warning("%s: %s %d repeats the header, and is left out.", source, unit, number)
            for index in unnamed:  # such a column is kept if it holds anything, as the index that pandas writes does
                if index < len(cells) and cells[index].strip():
                    self.names[index] = f"column_{index + 1}"
        self.totals = self._totals(last_rows) if used_width(self.names) > 1 else []
        for number in self.totals:
            logger.warning("%s: %s %d is a total, and is left out.", source, unit, number)
        blank = [number for number in blank_rows if last_rows and self.header[0] < number < last_rows[-1][0]]
        are_rows = (number for number in blank if blank_rows[number] > 1 or len(self.names) == 1)
        self._kept_blank = set(are_rows) if hints.keeps_blank_rows else set()
        if left_out := [number for number in blank if number not in self._kept_blank]:
            logger.info(
                "%s: blank rows are left out: %d, the first on %s %d.", source, len(left_out), unit, left_out[0]
            )

    def _totals(self, last_rows: Iterable[Row]) -> list[int]:
        found = {number: cells for number, cells in last_rows if reads_as_total(cells)}
        return [
            number
            for number, cells in found.items()
            if not is_example(cells, (row for line, row in self._body() if line not in found))
        ]

    def _is_header(self, cells: list[str]) -> bool:
        return len(cells) > 1 and cells == self.header[1]

    def _body(self) -> Iterator[Row]:
        for number, cells in (row for row in self.rows if row[0] > self.header[0]):
            if not fits(cells, self.widths):
                raise InputError(
                    f"{self.unit} {number}: {len(cells)} cells for {len(self.names)} columns; "
                    f"look for a stray delimiter or line break in {excerpt(cells)}{self.advice}"
                )
            yield number, cells

    def __iter__(self) -> Iterator[dict[str, str | None]]:
        is_spaced = len(self.names) > 1 and all(name.startswith(" ") for name in self.header[1][1:])  # "a, b, c"
        blank_rows: list[Row] = [(number, []) for number in sorted(self._kept_blank)]
        for number, cells in heapq.merge(self._body(), blank_rows):
            if not self._is_header(cells) and number not in self.totals:
                values = [cell.removeprefix(" ") for cell in cells] if is_spaced else cells
                yield {name: value for name, value in zip_longest(self.names, values or [""] * len(self.names)) if name}


def reads_as_total(cells: Sequence[str]) -> bool:
    """A word such as "Total", and then only figures."""
    word, *figures = [cell.strip() for cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(word)) and all(
        to_score(cell) is not None or _COUNT.fullmatch(cell) for cell in figures
    )


def is_example(cells: Sequence[str], others: Iterable[Sequence[str]]) -> bool:
    """Whether a row that reads as a total is rather the text "Total": its figures are labels of others, and no sums."""
    word, *figures = [index for index, cell in enumerate(cells) if cell.strip()]
    columns: dict[int, list[str]] = {index: [] for index in (word, *figures)}
    is_sparse = True
    for row in others:
        is_sparse &= sum(bool(cell.strip()) for cell in row) > len(columns)
        for index, column in columns.items():
            column += row[index : index + 1]
    if cells[word] in columns[word]:
        return True
    return not is_sparse and all(_is_label(cells[index], columns[index]) for index in figures)


def _is_label(cell: str, column: list[str]) -> bool:
    return cell in column and not math.isclose(to_score(cell) or 0, sum(filter(None, map(to_score, column))))
