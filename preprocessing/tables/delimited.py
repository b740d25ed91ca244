"""Read CSV and TSV files, whose delimiter and use of quotes have to be worked out."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from math import inf
from pathlib import Path

from ...modeling.errors import InputError
from ..numbers import to_number
from ..text_files import MAX_LINE_CHARACTERS, file_suffix, read_lines
from .header import Hints, Row, find_header, fits, widths

Splitter = Callable[[Iterable[str], str], Iterator[Row]]
_SAMPLE_LINES = 500
_LINE_BREAK = re.compile("\r\n?|\n")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def split_standard(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """RFC 4180: a quoted cell may hold delimiters, doubled quotes and line breaks."""
    reader, number = csv.reader(lines, delimiter=delimiter, strict=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: a quote opens a cell here and is not closed properly") from error


def split_literal(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Quotes are ordinary characters, as in most TSV files."""
    return ((number, line.rstrip("\r\n").split(delimiter)) for number, line in enumerate(lines, start=1))


def split_lenient(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Quotes count where they properly enclose a cell within one line; stray ones are text."""
    mark = re.escape(delimiter)
    cell = re.compile(rf'(?: *"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}')
    for number, line in enumerate(lines, start=1):
        matches = cell.finditer(line.rstrip("\r\n") + delimiter)
        yield number, [match[2] if match[1] is None else match[1].replace('""', '"') for match in matches]


class DelimitedFile:
    """The rows of a file, as often as they are asked for. Without `split`, call `choose_splitter` first."""

    def __init__(self, path: Path, hints: Hints, delimiter: str | None = None, split: Splitter = split_lenient) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        self.path, self.hints, self.split = path, hints, split
        self.delimiter = delimiter or self._find_delimiter()

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self.split)

    def rough_rows(self) -> Iterator[list[str]]:
        """Quickly, for counting. A stray quote may join some, or end them."""
        with suppress(csv.Error):
            yield from filter(
                None, csv.reader(read_lines(self.path, self.hints.encoding, ""), delimiter=self.delimiter)
            )

    def blank_rows(self) -> dict[int, int]:
        """Each one's line, and its number of cells."""
        rows = self.split(self._lines(), self.delimiter)
        return {number: len(cells) for number, cells in rows if not "".join(cells).strip()}

    def _rows(self, split: Splitter) -> Iterator[Row]:
        return (row for row in split(self._lines(), self.delimiter) if "".join(row[1]).strip())

    def _lines(self) -> Iterator[str]:
        """The file's own line ending becomes "\\n". Any other is part of a text."""
        for number, line in enumerate(read_lines(self.path, self.hints.encoding, newline="")):
            if number == 0:
                ending = line[len(line.rstrip("\r\n")) :] or "\n"
                line = ending if _EXCEL_HINT.fullmatch(line) else line
            yield line.removesuffix(ending) + "\n" if line.endswith(ending) else line

    def _find_delimiter(self) -> str:
        """The one that cuts the most lines into the same number of cells, two or more."""
        sample = [line for line in islice(read_lines(self.path, self.hints.encoding), _SAMPLE_LINES) if line.strip()]
        usual = "," if file_suffix(self.path) == ".csv" else "\t"
        if not sample or self.hints.expects([sample[0].strip('"\n')]) or len(self.hints.column_names or []) == 1:
            return usual
        if hint := _EXCEL_HINT.fullmatch(sample[0]):
            return hint[1]

        def share(delimiter: str) -> float:
            lengths = list(map(len, csv.reader(sample, delimiter=delimiter)))
            # Titles may stand above the header, but the header itself must fit.
            common = Counter(
                width for width in lengths if width > 1 and any(width <= first < 2 * width for first in lengths[:10])
            )
            return max(common.values(), default=0) / len(lengths)

        best = max(usual + ",\t;|", key=share)
        # Punctuation in a single column of prose: the header has none, and a space follows each.
        is_prose = best != "\t" and best not in sample[0] and not re.search(re.escape(best) + r"\S", "".join(sample))
        return usual if is_prose or share(best) <= 0.5 else best

    def choose_splitter(self) -> None:
        """The first by which all rows fit. If none does, the one that gets furthest will name the real fault."""
        order, reach = [split_standard, split_lenient, split_literal], cache(self._reach)
        if not any('"' in line for line in self._lines()):
            order = [split_literal]
        elif self.delimiter == "\t":
            order.insert(0 if self._never_quotes() else 1, order.pop())
        self.split = next((split for split in order if reach(split) == inf), None) or max(order[::-1], key=reach)
        if self.split is split_standard and (joins := self._joined_rows()):
            by_line = split_literal if self.delimiter == "\t" else split_lenient
            if reach(by_line) != inf or not self._holds_other_cells(joins):
                raise InputError(
                    f"line {min(joins)}: a quote here and a later one may enclose a cell of several lines, or be stray "
                    "ones in rows of their own. For one cell, put the header's names in quotes too; for rows, write "
                    'the quote as "" in a quoted cell'
                )
            self.split = by_line

    def _joined_rows(self) -> dict[int, list[tuple[int, str]]]:
        """Two stray quotes can pass for a cell of several lines, each of which is a whole row.

        Gives the first line of each such cell, and what it would swallow of other columns.
        """
        header, lines = find_header(self, self.hints), read_lines(self.path, self.hints.encoding, newline="")
        header_line = next(islice(read_lines(self.path, self.hints.encoding, newline=""), max(header[0] - 1, 0), None))
        if header[0] and header_line.startswith('"'):
            return {}  # a writer that quotes its header leaves no quote stray
        lines_read = 0
        allowed, joins = widths(self, header, self.hints), {}
        # In prose, a space or the line's end follows a comma, or it stands in a number.
        is_spaced = all(name.startswith(" ") for name in header[1][1:])
        prose = r"\n" if is_spaced else r"\s|(?<=\d,)\d{3} "
        cut = re.compile("\t" if self.delimiter == "\t" else f"{re.escape(self.delimiter)}(?!{prose})")
        for number, cells in self:
            if not (breaks := sum(len(_LINE_BREAK.findall(cell)) for cell in cells)):
                continue
            span = list(islice(lines, max(number - 1 - lines_read, 0), number + breaks - lines_read))
            lines_read = number + breaks
            # A spreadsheet ends a row with CRLF, and a line in a cell with LF.
            if span[0].endswith("\r\n") != header_line.endswith("\r\n"):
                continue
            rows = [row for _, row in split_lenient(filter(str.strip, span), self.delimiter)]
            column = next(index for index, cell in enumerate(cells) if _LINE_BREAK.search(cell))
            are_rows = all(len(row) > 1 and fits(row, allowed) for row in rows)
            if are_rows and len(rows) > 1 and cut.search(cells[column]):
                joins[number] = [(index, cell) for row in rows[:-1] for index, cell in enumerate(row) if index > column]
                joins[number] += [(index, cell) for row in rows[1:] for index, cell in enumerate(row[:column])]
        return joins

    def _holds_other_cells(self, joins: dict[int, list[tuple[int, str]]]) -> bool:
        """Whether every cell of several lines swallows what other rows hold in the same column, such as a label."""

        def key(index: int, cell: str) -> int:
            return hash((index, cell if to_number(cell) is None else 0))

        seen = {key(index, cell) for _, cells in self for index, cell in enumerate(cells) if cell.strip()}
        return all(
            any(key(*part) in seen for part in joins.get(number, []))
            for number, cells in self
            if any("\n" in cell for cell in cells)
        )

    def _never_quotes(self) -> bool:
        """Whether a TSV file has a quote that a writer would have quoted."""
        if next(self._lines()).startswith('"'):
            return False
        with suppress(InputError):
            for (_, raws), (_, cells) in zip(self._rows(split_literal), self._rows(split_standard), strict=False):
                if any('"' in raw and raw == cell for raw, cell in zip(raws, cells, strict=False)):
                    return True
        return False

    def _reach(self, split: Splitter) -> float:
        """The line up to which the rows fit the header."""
        number = 0
        with suppress(InputError):
            header = find_header(self._rows(split), self.hints)
            allowed = widths(self._rows(split), header, self.hints)
            for number, cells in self._rows(split):
                if number > header[0] and not fits(cells, allowed):
                    return number
            return inf
        return number + 1
