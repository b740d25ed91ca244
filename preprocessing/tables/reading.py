"""Read a table file into a `datasets.Dataset`."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset
from datasets.fingerprint import Hasher

from ...modeling.batching import batched
from ...modeling.errors import InputError, at
from ..cache import cache_folder
from ..columns.access import read_column
from ..numbers import ambiguous_comma, to_number
from ..output import written_whole
from ..text_files import content_hash, file_suffix, open_binary
from .delimited import DelimitedFile
from .header import HeadedRows
from .records import Record, json_records, sheet_records

# Part of the cache key: raise it when the same file starts to give another table.
_READER_VERSION = 2
_BATCH_ROWS = 2_000
_DELIMITED, _JSON, _SHEET = (".csv", ".tsv", ".tab", ".txt"), (".json", ".jsonl", ".ndjson"), (".xlsx", ".xlsm")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})([.,]\d+(?:[eE]-?\d+)?)?", re.ASCII)


def read_table(path: str | os.PathLike[str]) -> Dataset:
    """Read a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, gzipped or not.

    In CSV, TSV and xlsx files a column of plain numbers becomes numbers. Everything else, "n/a" and "007" included,
    stays text.
    """
    path = Path(path)
    table = read_table_as_written(path)
    if file_suffix(path) in _DELIMITED + _SHEET:
        for column in table.column_names:
            if (numbers := _as_numbers(table, column)) is not None:
                table = table.remove_columns(column).add_column(column, numbers).select_columns(table.column_names)
    return table


def read_table_as_written(path: Path) -> Dataset:
    """As `read_table`, but no text becomes a number."""
    suffix = file_suffix(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a table file")
    if suffix in (".parquet", ".pq"):
        return _cached(path, "parquet", lambda: _parquet_batches(path))
    if suffix in _DELIMITED:
        return table_from_records(path, "delimited", lambda: HeadedRows(DelimitedFile(path), path, "line"))
    if suffix in _JSON:
        return table_from_records(path, "json", lambda: json_records(path))
    if suffix in _SHEET:
        return table_from_records(path, "sheet", lambda: sheet_records(path))
    raise InputError(
        f"{path}: cannot read {suffix or 'such'} files; save it as .csv, .tsv, .json, .jsonl, .parquet or .xlsx"
    )


def table_from_records(path: Path, reading: str, open_records: Callable[[], Iterable[Record]]) -> Dataset:
    """`reading` names the way in which the records come from the file, which are iterated over twice."""
    return _cached(path, reading, lambda: _record_batches(open_records()))


def _cached(path: Path, reading: str, read_batches: Callable[[], Iterator[pa.RecordBatch]]) -> Dataset:
    """On disk, a table takes no memory, and `map` caches what is made from it."""
    target = cache_folder() / "tables" / Hasher.hash([_READER_VERSION, reading, content_hash([path])]) / "table.arrow"
    if not target.exists():
        with at(path), written_whole(target) as scratch:
            batches = (batch for batch in read_batches() if batch.num_rows)
            first = next(batches, None)
            if first is None:
                raise InputError("the table has no rows")
            with pa.ipc.new_stream(str(scratch), first.schema) as writer:
                for batch in chain([first], batches):
                    writer.write_batch(batch)
    try:
        return Dataset.from_file(str(target))
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path}: it has a column of a type that cannot be read ({error})") from error


def _parquet_batches(path: Path) -> Iterator[pa.RecordBatch]:
    try:
        with open_binary(path) as file:
            for batch in pq.ParquetFile(file).iter_batches(_BATCH_ROWS):
                batch.validate(full=True)
                # pandas stores a categorical column as a dictionary.
                columns = [
                    column.dictionary_decode() if pa.types.is_dictionary(column.type) else column for column in batch
                ]
                yield pa.record_batch(
                    columns, names=[name.strip() for name in batch.schema.names], metadata=batch.schema.metadata
                )
    except (pa.ArrowException, OSError, EOFError, UnicodeError) as error:
        raise InputError(f"not a readable Parquet file ({error})") from error


def _record_batches(records: Iterable[Record]) -> Iterator[pa.RecordBatch]:
    types: dict[str, pa.DataType | None] = {}
    for batch in batched(records, _BATCH_ROWS):
        for name in dict.fromkeys(name for record in batch for name in record):
            types[name] = _wider_type(types.get(name, pa.null()), [record.get(name) for record in batch])
    names = [name.encode(errors="replace").decode().strip() for name in types]
    if len(set(names)) < len(names):
        raise InputError(f"two of the column names {list(types)} differ only in spaces")
    for batch in batched(records, _BATCH_ROWS):
        columns = [_column([record.get(name) for record in batch], kind) for name, kind in types.items()]
        yield pa.record_batch(columns, names=names)


def _wider_type(so_far: pa.DataType | None, values: list[Any]) -> pa.DataType | None:
    """A type for the earlier values and these, or `None` if they have to be kept as text."""
    try:
        schemas = [pa.schema({"": kind}) for kind in (so_far, pa.array(values).type)] if so_far is not None else None
        return schemas and pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowException, OverflowError, UnicodeError, RecursionError):
        return None


def _column(values: list[Any], kind: pa.DataType | None) -> pa.Array:
    if kind is not None:
        try:
            return pa.array(values, kind)
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(f"a column's values do not share one type ({error})") from error
    texts = [
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values
    ]
    return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())


def _as_numbers(table: Dataset, column: str) -> list[Any] | None:
    values, has_decimals = [], False
    for text in map(str.strip, read_column(table, column)):
        match = _PLAIN_NUMBER.fullmatch(text)
        if text and not match:
            return None
        has_decimals |= bool(match and match[1])
        values.append(text)
    if not any(values) or ambiguous_comma(values):
        return None
    return [(to_number(text) if has_decimals else int(text)) if text else None for text in values]
