"""Keep a table in an Arrow file, where it takes no memory. In the cache, `map` also keeps what is made from it."""

import json
import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, IterableDataset
from datasets.fingerprint import Hasher

from ...modeling.batching import batched
from ...modeling.errors import InputError
from ..cache import cached_file, content_hash
from ..columns.access import Split
from ..text_files import file_suffix, open_binary
from .records import Record

# Part of the cache key: raise it when the same file starts to give another table.
_READER_VERSION = 5
_BATCH_ROWS = 2_000


def cached_table(path: Path, reading: object, read_batches: Callable[[], Iterable[pa.RecordBatch]]) -> Dataset:
    """`reading` is all else that decides the batches."""

    def build(target: Path) -> None:
        with target.open("wb") as file:
            _write_batches(file, read_batches())

    file = cached_file(f"tables/{_table_key(path, reading)}/table.arrow", build)
    with _naming_unread_types():
        return Dataset.from_file(str(file))


def temporary_table(path: Path, reading: object, read_batches: Callable[[], Iterable[pa.RecordBatch]]) -> Dataset:
    """As `cached_table`, in a file with no name, so that even a killed job leaves no copy."""
    with TemporaryFile() as file:
        _write_batches(file, read_batches())
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with _naming_unread_types():
        return Dataset(pa.ipc.open_stream(pa.py_buffer(mapped)).read_all(), fingerprint=_table_key(path, reading))


def _table_key(path: Path, reading: object) -> str:
    return Hasher.hash(repr([_READER_VERSION, file_suffix(path), reading, content_hash([path])]))


def _write_batches(file: IO[bytes], batches: Iterable[pa.RecordBatch]) -> None:
    filled = (batch for batch in batches if batch.num_rows)
    if (first := next(filled, None)) is None:
        raise InputError("the table has no rows")
    with pa.ipc.new_stream(file, first.schema) as writer:
        for batch in chain([first], filled):
            writer.write_batch(batch)


@contextmanager
def _naming_unread_types() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"it has a column of a type that cannot be read ({error})") from error


def parquet_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with open_binary(path) as file:
        try:
            for batch in pq.ParquetFile(file).iter_batches(_BATCH_ROWS):
                batch.validate(full=True)
                # pandas stores a categorical column as a dictionary.
                columns = [part.dictionary_decode() if pa.types.is_dictionary(part.type) else part for part in batch]
                yield pa.record_batch(columns, list(map(str.strip, batch.schema.names)), metadata=batch.schema.metadata)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"not a readable Parquet file ({error})") from error


def record_batches(read_records: Callable[[], Iterable[Record]]) -> Iterator[pa.RecordBatch]:
    types: dict[str, pa.DataType | None] = {}
    for batch in batched(read_records(), _BATCH_ROWS):
        for name in dict.fromkeys(name for record in batch for name in record):
            types[name] = _wider_type(types.get(name, pa.null()), [record.get(name) for record in batch])
    names = [name.encode(errors="replace").decode().strip() for name in types]
    if len(set(names)) < len(names):
        raise InputError(f"two of the column names {list(types)} differ only in spaces")
    for batch in batched(read_records(), _BATCH_ROWS):
        yield pa.record_batch([_column([row.get(name) for row in batch], kind) for name, kind in types.items()], names)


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
    as_json = partial(json.dumps, ensure_ascii=False, default=str)
    texts = [value if value is None or isinstance(value, str) else as_json(value) for value in values]
    return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())


def as_split(table: Any) -> Split:
    """From a DataFrame or a dataset."""
    if isinstance(table, Dataset | IterableDataset):
        return table.with_format(None)
    if isinstance(table, pd.DataFrame):
        return _from_frame(table)
    advice = ""
    if isinstance(table, str | os.PathLike):
        advice = "; a file goes in train_file, validation_file or test_file"
    elif isinstance(table, dict) and all(isinstance(split, Dataset | IterableDataset) for split in table.values()):
        advice = f"; choose one of the splits {list(table)}"
    raise InputError(f"expected a pandas DataFrame or a Dataset, not a {type(table).__name__}{advice}")


def _from_frame(frame: pd.DataFrame) -> Dataset:
    """`Dataset.from_pandas` fails on a column of mixed types, and names no row."""
    if named_levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named_levels)
    frame = frame.set_axis(list(map(str, frame.columns)), axis="columns")
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are called {frame.columns[frame.columns.duplicated()][0]!r}")
    if frame.empty:
        raise InputError("the table has no rows")
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return Dataset(pa.Table.from_batches(record_batches(lambda: records)))
