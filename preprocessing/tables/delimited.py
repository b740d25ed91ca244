"""Read CSV and TSV files, whose delimiter and use of quotes have to be worked out."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from math import inf
from pathlib import Path

from ...modeling.errors import InputError
from ..text_files import MAX_LINE_CHARACTERS, file_suffix, read_lines
from .header import Hints, Row, find_header, fits

logger = logging.getLogger(__name__)

Splitter = Callable[[Iterable[str], str], Iterator[Row]]
_SAMPLE_LINES = 500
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
            widths = list(map(len, csv.reader(sample, delimiter=delimiter)))
            # Titles may stand above the header, but the header itself must fit.
            common = Counter(width for width in widths if width > 1 and width in widths[:10])
            return max(common.values(), default=0) / len(widths)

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
        # Two stray quotes can pass for a cell of several lines, which swallows the rows between them.
        joins = (number for number, cells in self if any("\n" in cell for cell in cells))
        if self.split is split_standard and (line := next(joins, None)) and reach(split_lenient) == inf:
            advice = 'If it is a stray one, the rows that it joins are lost: write it as "" in a quoted cell'
            logger.warning("%s, line %d: a quote opens a cell of several lines. %s.", self.path, line, advice)

    def _never_quotes(self) -> bool:
        """Whether a TSV file has a quote that a writer would have quoted, or a "cell" that holds other rows' cells."""
        if next(self._lines()).startswith('"'):
            return False
        swallowed, seen = set[str](), set[int]()
        with suppress(InputError):
            for (_, raws), (_, cells) in zip(self._rows(split_literal), self._rows(split_standard), strict=False):
                if any('"' in raw and raw == cell for raw, cell in zip(raws, cells, strict=False)):
                    return True
                swallowed.update(part for cell in cells if "\n" in cell for part in re.split("[\t\n]", cell)[1:-1])
                seen.update(map(hash, cells))
        return any(part and hash(part) in seen for part in swallowed)

    def _reach(self, split: Splitter) -> float:
        """The line up to which the rows fit the header."""
        number = 0
        with suppress(InputError):
            header = find_header(self._rows(split), self.hints)
            for number, cells in self._rows(split):
                if number > header[0] and not fits(cells, header[1], self.hints):
                    return number
            return inf
        return number + 1
