"""Read a table file into a `datasets.Dataset`."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
from datasets import Dataset, List

from ...modeling.errors import InputError, at, excerpt
from ..file_types import as_regular_file, binary_suffix, is_pipe, refuse_pipe
from ..numbers import plain_numbers
from ..text_files import file_suffix, first_bytes, guess_encoding, read_lines, refuse_binary
from .arrow import cached_table, parquet_batches, record_batches, temporary_table
from .delimited import DelimitedFile, Splitter
from .header import NO_HEADER, NO_HINTS, HeadedRows, Hints, are_names, find_header, lacks_header, used_width
from .records import Record, fasttext_records, is_fasttext, json_records
from .sheets import sheet_rows
from .writing import unguarded

logger = logging.getLogger(__name__)

_DELIMITED, _JSON, _SHEET = (".csv", ".tsv", ".tab", ".txt"), (".json", ".jsonl", ".ndjson"), (".xlsx", ".xlsm")
_FASTTEXT = (".txt", ".tsv", ".train", ".valid", ".dev", ".test", ".ft")
_READABLE = "a .csv, .tsv, .txt, .json, .jsonl, .parquet or .xlsx table"
_SAMPLE_ROWS = 50


def read_table(
    path: str | os.PathLike[str], *, encoding: str | None = None, column_names: Sequence[str] | None = None
) -> Dataset:
    """Read a table as it was written.

    Args:
        path: A CSV, TSV, JSON, JSON Lines, Parquet, xlsx or fastText file, or a .txt file of texts, gzipped or not.
        encoding: Of a text file. By default it is detected.
        column_names: For a file without a header.

    Returns:
        A `Dataset`. In CSV, TSV and xlsx files a column of plain numbers becomes numbers. Everything else, "n/a" and
        "007" included, stays text.
    """
    path = Path(path)
    refuse_pipe(path)
    table = read_table_as_written(path, Hints.checked(encoding, column_names))
    if file_suffix(path) not in _DELIMITED + _SHEET or (file_suffix(path) == ".txt" and table.num_columns == 1):
        return table
    if any(isinstance(feature, List) for feature in table.features.values()):  # fastText's labels
        return table
    if not column_names and lacks_header(table.column_names, list(islice(table, _SAMPLE_ROWS))):
        raise InputError(f"{path} has the columns {excerpt(table.column_names, 200)}. {NO_HEADER}")
    columns = {name: plain_numbers(table.data[name]) or table.data[name] for name in table.column_names}
    return cached_table(path, ["numbers", table.cache_files], lambda: pa.table(columns).to_batches())


def read_table_as_written(
    path: Path, hints: Hints = NO_HINTS, tsv_split: Splitter | None = None, cache: bool = True
) -> Dataset:
    """As `read_table`, but no text becomes a number. `tsv_split` is for a file whose conventions are known."""
    with at(path), as_regular_file(path) as file:
        if path.is_dir():
            raise InputError("this is a folder, not a table file")
        suffix = file_suffix(path) or (_suffix_by_content(file) if is_pipe(path) else "")
        return (cached_table if cache else temporary_table)(file, *_choose_reader(file, suffix, hints, tsv_split))


def _suffix_by_content(path: Path) -> str:
    start = first_bytes(path)
    if start.startswith(b"PAR1"):
        return ".parquet"
    if binary_suffix(start) in (".xlsx", ".zip"):
        return ".xlsx"
    return ".jsonl" if re.match(rb'\W*\{\s*"', start) else ".txt"


def _choose_reader(
    path: Path, suffix: str, hints: Hints, tsv_split: Splitter | None
) -> tuple[object, Callable[[], Iterable[pa.RecordBatch]]]:
    """All but the file's bytes that decides the table, and a function that reads it."""
    if suffix in (".parquet", ".pq"):
        _refuse_oversized((row for batch in parquet_batches(path) for row in range(len(batch))), hints)
        return suffix, lambda: parquet_batches(path)
    if suffix in _SHEET:
        filled = dict(sheet_rows(path, hints))
        _refuse_oversized(islice(filled, 1, None), hints)
        blank = {number: 2 for number in range(1, max(filled, default=0)) if number not in filled}
        rows = HeadedRows(filled.items(), blank, path, "row", hints)
        return hints, lambda: record_batches(rows.__iter__)
    refuse_binary(path, _READABLE)
    if suffix not in _DELIMITED + _JSON + _FASTTEXT:
        raise InputError(f"cannot read {suffix or 'such'} files. Give {_READABLE}")
    hints = hints._replace(encoding=hints.encoding or guess_encoding(path))
    if not str(hints.encoding).lower().startswith(("utf", "ascii")):
        logger.info("%s is read as %s.", path, hints.encoding)
    if suffix in _JSON:
        _refuse_oversized(json_records(path, hints.encoding), hints)
        return hints, lambda: record_batches(lambda: json_records(path, hints.encoding))
    if suffix in _FASTTEXT and not hints.column_names and is_fasttext(path, hints.encoding):
        return hints, lambda: record_batches(lambda: fasttext_records(path, hints.encoding))
    if suffix not in _DELIMITED:
        raise InputError(f"a {suffix} file is read as fastText's, and its first line has no __label__")
    file = DelimitedFile(path, hints, "\t", tsv_split) if tsv_split else DelimitedFile(path, hints)
    if suffix == ".txt" and not _is_table(file):
        _refuse_oversized(read_lines(path, hints.encoding), hints)
        return hints, lambda: record_batches(lambda: _texts(path, hints))
    _refuse_oversized(islice(file.rough_rows(), 1, None), hints)
    if not tsv_split:
        file.choose_splitter()
    rows = HeadedRows(file, file.blank_rows(), path, "line", hints)
    return [hints, file.split.__name__], lambda: record_batches(lambda: rows if tsv_split else map(unguarded, rows))


def _refuse_oversized(rows: Iterable[object], hints: Hints) -> None:
    if hints.max_rows and any(True for _ in islice(rows, hints.max_rows, None)):
        raise InputError(f"it has over {hints.max_rows:,} rows, which is the limit: split it")


def _is_table(file: DelimitedFile) -> bool:
    """Excel and some corpora give a table the suffix .txt. Its header tells it from a list of texts."""
    _, names = find_header(file, file.hints)
    is_header = are_names(names) if file.hints.expected is None else file.hints.expects(names)
    return used_width(names) > 1 and (is_header or bool(file.hints.column_names))


def _texts(path: Path, hints: Hints) -> Iterator[Record]:
    [name] = hints.column_names or ["text"]
    return ({name: line.removesuffix("\n")} for line in read_lines(path, hints.encoding))
