"""Read a table file into a `datasets.Dataset`."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
from datasets import Dataset, List

from ...modeling.errors import InputError, at, excerpt
from ..numbers import plain_numbers
from ..text_files import file_suffix, guess_encoding, read_lines
from .arrow import cached_table, parquet_batches, record_batches
from .delimited import DelimitedFile, Splitter
from .fasttext import fasttext_records, is_fasttext
from .header import NO_HEADER, NO_HINTS, HeadedRows, Hints, are_names, find_header, lacks_header, used_width
from .records import Record, json_records
from .sheets import sheet_rows
from .writing import unguarded

logger = logging.getLogger(__name__)

_DELIMITED, _JSON, _SHEET = (".csv", ".tsv", ".tab", ".txt"), (".json", ".jsonl", ".ndjson"), (".xlsx", ".xlsm")
_FASTTEXT = (".txt", ".tsv", ".train", ".valid", ".dev", ".test", ".ft")
_SAMPLE_ROWS = 50


def read_table(
    path: str | os.PathLike[str], *, encoding: str | None = None, column_names: Sequence[str] | None = None
) -> Dataset:
    """Read a CSV, TSV, JSON, JSON Lines, Parquet, xlsx or fastText file, or a .txt file of texts, gzipped or not.

    In CSV, TSV and xlsx files a column of plain numbers becomes numbers. Everything else, "n/a" and "007" included,
    stays text. `column_names` are for a file without a header.
    """
    path = Path(path)
    table = read_table_as_written(path, Hints.checked(encoding, column_names))
    if file_suffix(path) not in _DELIMITED + _SHEET or (file_suffix(path) == ".txt" and table.num_columns == 1):
        return table
    if any(isinstance(feature, List) for feature in table.features.values()):  # fastText's labels
        return table
    if not column_names and lacks_header(table.column_names, list(islice(table, _SAMPLE_ROWS))):
        raise InputError(f"{path} has the columns {excerpt(table.column_names, 200)}. {NO_HEADER}")
    columns = {name: plain_numbers(table.data[name]) or table.data[name] for name in table.column_names}
    return cached_table(path, ["numbers", table.cache_files], lambda: pa.table(columns).to_batches())


def read_table_as_written(path: Path, hints: Hints = NO_HINTS, tsv_split: Splitter | None = None) -> Dataset:
    """As `read_table`, but no text becomes a number. `tsv_split` is for a file whose conventions are known."""
    suffix = file_suffix(path)
    with at(path):
        if path.is_dir():
            raise InputError("this is a folder, not a table file")
        if suffix in (".parquet", ".pq"):
            return cached_table(path, suffix, lambda: parquet_batches(path))
        if suffix in _SHEET:
            rows = HeadedRows(sheet_rows(path, hints), path, "row", hints)
            return cached_table(path, hints, lambda: record_batches(rows.__iter__))
        if suffix not in _DELIMITED + _JSON + _FASTTEXT:
            raise InputError(f"cannot read {suffix or 'such'} files; save it as .csv, .tsv, .jsonl, .parquet or .xlsx")
        hints = hints._replace(encoding=hints.encoding or guess_encoding(path))
        if not str(hints.encoding).lower().startswith(("utf", "ascii")):
            logger.info("%s is read as %s.", path, hints.encoding)
        if suffix in _JSON:
            return cached_table(path, hints, lambda: record_batches(lambda: json_records(path, hints.encoding)))
        if suffix in _FASTTEXT and not hints.column_names and is_fasttext(path, hints.encoding):
            return cached_table(path, hints, lambda: record_batches(lambda: fasttext_records(path, hints.encoding)))
        if suffix not in _DELIMITED:
            raise InputError(f"a {suffix} file is read as fastText's, and its first line has no __label__")
        file = DelimitedFile(path, hints, "\t", tsv_split) if tsv_split else DelimitedFile(path, hints)
        if suffix == ".txt" and not _is_table(file):
            return cached_table(path, hints, lambda: record_batches(lambda: _texts(path, hints)))
        if not tsv_split:
            file.choose_splitter()
        rows = HeadedRows(file, path, "line", hints)
        return cached_table(path, [hints, file.split.__name__], lambda: record_batches(lambda: map(unguarded, rows)))


def _is_table(file: DelimitedFile) -> bool:
    """Excel and some corpora give a table the suffix .txt. Its header tells it from a list of texts."""
    _, names = find_header(file, file.hints)
    is_header = are_names(names) if file.hints.expected is None else file.hints.expects(names)
    return used_width(names) > 1 and (is_header or bool(file.hints.column_names))


def _texts(path: Path, hints: Hints) -> Iterator[Record]:
    [name] = hints.column_names or ["text"]
    return ({name: line.removesuffix("\n")} for line in read_lines(path, hints.encoding))
