"""Take a table that is given in Python as its file would be read."""

import os
from typing import Any

import pandas as pd
import pyarrow as pa
from datasets import Dataset, IterableDataset

from ...modeling.errors import InputError
from ..columns.access import Split
from .arrow import record_batches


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
