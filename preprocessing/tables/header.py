"""Find the header of a sheet or a delimited file, and name the cells under it."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ...modeling.errors import InputError, excerpt
from ..numbers import to_number

logger = logging.getLogger(__name__)

Row = tuple[int, list[Any]]  # a line or row number, and its cells
HEADER_SAMPLE_ROWS = 50
_MAX_TITLE_ROWS = 10
_TOTALS = ("total", "totals", "grand total")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _used_width(cells: Sequence[Any]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if not is_blank(cell)), default=0)


def fits(cells: Sequence[Any], header: Sequence[Any]) -> bool:
    """Blank cells at the end are no fault: spreadsheets pad rows, and some writers end each with a delimiter."""
    return len(cells) >= _used_width(header) and _used_width(cells) <= len(header)


def find_header(rows: Sequence[Row]) -> tuple[Row, list[Row]]:
    """The header, and the title rows above it, among the first non-empty rows."""
    if not rows:
        raise InputError("the table is empty")
    [(usual_width, _)] = Counter(_used_width(cells) for _, cells in rows[len(rows) // 2 :]).most_common(1)
    for index, (number, cells) in enumerate(rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]):
        filled = sum(not is_blank(cell) for cell in cells)
        followed_by_gap = rows[index + 1][0] > number + 1
        # A title is one cell, or is narrower than the table and set off from it. A header may lack its first name.
        lone_title = filled == 1 and usual_width > 1 and (_used_width(cells) < usual_width or usual_width > 2)
        narrow_title = _used_width(cells) < usual_width and followed_by_gap
        set_off = followed_by_gap and index + 2 < len(rows) and rows[index + 2][0] == rows[index + 1][0] + 1
        if not (lone_title or narrow_title or (set_off and _is_dated_or_keyed(cells))):
            if index == 0 or _looks_like_names(cells):
                return rows[index], list(rows[:index])
            break
    return rows[0], []


def _is_dated_or_keyed(cells: Sequence[Any]) -> bool:
    """As in "Exported:, 1 May", a title as wide as a narrow table."""
    return any(str(cell).strip()[0].isdigit() or str(cell).strip()[-1] == ":" for cell in cells if not is_blank(cell))


def _looks_like_names(cells: Sequence[Any]) -> bool:
    names = [cell.strip() if isinstance(cell, str) else None for cell in cells if not is_blank(cell)]
    return all(name and len(name.split()) <= 6 and name[-1] not in ".!" for name in names)


class HeadedRows:
    """Rows of cells as records. `unit` is what the rows' numbers count."""

    def __init__(self, rows: Iterable[Row], source: object, unit: str, names: Sequence[str] | None = None) -> None:
        self.rows, self.unit = rows, unit
        self.header: Row = (0, list(names or []))
        if names is None:
            self.header, titles = find_header(list(islice(rows, HEADER_SAMPLE_ROWS)))
            if titles:
                logger.warning("%s: the header is on %s %d; what is above it is a title.", source, unit, self.header[0])
        self.names = ["" if is_blank(cell) else " ".join(str(cell).split()) for cell in self.header[1]]
        repeated = [name for name, count in Counter(self.names).items() if name and count > 1]
        if repeated:
            raise InputError(f"{unit} {self.header[0]}: the header has {repeated[0]!r} twice; is the header missing?")
        # A column without a name is kept if it holds anything, as the index that pandas writes does.
        unnamed = [index for index, name in enumerate(self.names) if not name]
        if unnamed:
            for index in {i for cells in self._body() for i in unnamed if i < len(cells) and not is_blank(cells[i])}:
                self.names[index] = f"column_{index + 1}"

    def _body(self) -> Iterator[list[Any]]:
        spaced = len(self.header[1]) > 1 and all(name.startswith(" ") for name in self.header[1][1:])  # "a, b, c"
        last: Row = (0, [])
        for number, cells in self.rows:
            if number <= self.header[0]:
                continue
            if not fits(cells, self.header[1]):
                found = f"{len(cells)} cells where the header has {len(self.header[1])}"
                raise InputError(
                    f"{self.unit} {number}: {found}; look for a stray delimiter or line break in {excerpt(cells)}"
                )
            if cells == self.header[1]:
                raise InputError(f"{self.unit} {number}: the header is repeated here; remove this {self.unit}")
            last = number, cells
            yield [cell.removeprefix(" ") for cell in cells] if spaced else cells
        words = [cell.strip(" :").casefold() for cell in last[1] if not is_blank(cell) and to_number(cell) is None]
        if len(words) == 1 and words[0] in _TOTALS and sum(not is_blank(cell) for cell in last[1]) > 1:
            raise InputError(f"{self.unit} {last[0]}: this last row is a total, not an example; remove it")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for cells in self._body():
            yield {name: cell for name, cell in zip(self.names, cells, strict=False) if name}
