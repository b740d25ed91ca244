"""Read CSV and TSV files, whose delimiter and use of quotes have to be worked out."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from ...modeling.errors import InputError
from ..text_files import MAX_LINE_CHARACTERS, file_suffix, read_lines
from .header import HEADER_SAMPLE_ROWS, Row, find_header, fits

Splitter = Callable[[Iterable[str], str], Iterator[Row]]

_DELIMITERS = ",\t;|"
_SAMPLE_LINES = 500
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def split_standard(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """RFC 4180: a quoted cell may hold delimiters, doubled quotes and line breaks."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader, number = csv.reader(lines, delimiter=delimiter, strict=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: a quote opens a cell here and is not closed properly") from error


def split_literal(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Quotes are ordinary characters, as in most TSV files."""
    return ((number, line.rstrip("\n").split(delimiter)) for number, line in enumerate(lines, start=1))


def split_lenient(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Quotes count where they properly enclose a cell within one line; stray ones are text."""
    mark = re.escape(delimiter)
    cell = re.compile(rf'(?: *"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}')
    for number, line in enumerate(lines, start=1):
        matches = cell.finditer(line.rstrip("\n") + delimiter)
        yield number, [match[2] if match[1] is None else match[1].replace('""', '"') for match in matches]


class DelimitedFile:
    """The rows of a file, as often as they are asked for."""

    def __init__(self, path: Path, delimiter: str | None = None, split: Splitter | None = None) -> None:
        self.path = path
        self.delimiter = delimiter or self._find_delimiter()
        self.split = split or self._find_splitter()

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self.split)

    def _rows(self, split: Splitter) -> Iterator[Row]:
        lines = (
            "\n" if number == 0 and _EXCEL_HINT.fullmatch(line) else line
            for number, line in enumerate(read_lines(self.path))
        )
        return (row for row in split(lines, self.delimiter) if any(cell.strip() for cell in row[1]))

    def _find_delimiter(self) -> str:
        """The one that cuts the most lines into the same number of cells, two or more."""
        sample = [line for line in islice(read_lines(self.path), _SAMPLE_LINES) if line.strip()]
        if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
            return hint[1]
        usual = "," if file_suffix(self.path) == ".csv" else "\t"

        def fit(delimiter: str) -> tuple[float, bool]:
            shares = [0.0]
            for split in (split_standard, split_lenient):
                widths: list[int] = []
                try:
                    widths.extend(len(cells) for _, cells in split(sample, delimiter))
                except InputError:  # the sample may end inside a quoted cell
                    if len(sample) < _SAMPLE_LINES or len(widths) < 10:
                        widths += [0] * len(sample)
                # Titles may stand above the header, but the header itself must fit.
                common = Counter(width for width in widths if width > 1 and width in widths[:10])
                shares.append(max(common.values(), default=0) / max(len(widths), 1))
            return max(shares), delimiter == usual

        best = max(_DELIMITERS, key=fit)
        if fit(best)[0] <= 0.5:
            return usual
        # Punctuation in a single column of prose: the header has none, and a space follows each.
        is_prose = best not in sample[0] and not re.search(re.escape(best) + r"\S", "".join(sample))
        return usual if is_prose and best != "\t" else best

    def _find_splitter(self) -> Splitter:
        if not any('"' in line for line in read_lines(self.path)):
            return split_literal
        standard, lenient, literal = map(self._count_rows, (split_standard, split_lenient, split_literal))
        # Two stray quotes can pass for a cell of several lines, which swallows the rows between them.
        line = self._doubtful_join() if standard and (lenient or literal) not in (0, standard) else None
        if self.delimiter == "\t" and literal and (not standard or line or self._has_bare_quotes()):
            return split_literal
        if line:
            raise InputError(
                f"{self.path}, line {line}: a quote here may be a stray one or open a cell of several lines; "
                'write a stray one as "" in a quoted cell, or save the table as xlsx or JSON Lines'
            )
        for split, rows in ((split_standard, standard), (split_lenient, lenient), (split_literal, literal)):
            if rows:
                return split
        # Nothing fits, and reading will say where. The reading that gets furthest names the real fault.
        return max((split_literal, split_lenient, split_standard), key=lambda split: self._check(split)[1] or 0)

    def _doubtful_join(self) -> int | None:
        """The line of a cell that seems to hold rows. In prose, a space or a line break follows a comma."""
        doubles_quotes = any('"' in cell for _, cells in self._rows(split_standard) for cell in cells)
        if doubles_quotes and not self._has_bare_quotes():
            return None
        like_rows = re.compile(re.escape(self.delimiter) + r"\S")
        rows = self._rows(split_standard)
        return next(
            (number for number, cells in rows for cell in cells if "\n" in cell and like_rows.search(cell)), None
        )

    def _has_bare_quotes(self) -> bool:
        """A writer that quotes would have quoted a cell with a quote inside."""
        pairs = zip(self._rows(split_literal), self._rows(split_standard), strict=False)
        return any(
            '"' in raw and raw == read
            for (_, raws), (_, reads) in pairs
            for raw, read in zip(raws, reads, strict=False)
        )

    def _count_rows(self, split: Splitter) -> int:
        """The number of rows if they form a rectangle, else 0."""
        rows, fault = self._check(split)
        return rows if fault is None else 0

    def _check(self, split: Splitter) -> tuple[int, int | None]:
        """The number of rows, and the line of the first that does not fit the header."""
        count = number = 0
        try:
            header, _ = find_header(list(islice(self._rows(split), HEADER_SAMPLE_ROWS)))
            for number, cells in self._rows(split):
                count += 1
                if number > header[0] and not fits(cells, header[1]):
                    return count, number
        except InputError:
            return count, number + 1
        return count, None
