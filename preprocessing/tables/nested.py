"""Give the fields of nested objects columns of their own, under dotted names such as `data.text`."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
from datasets import Dataset, List, Value, concatenate_datasets
from datasets.fingerprint import Hasher

from ..columns.access import Split, graph_column, read_column
from ..columns.label_cells import as_objects, is_score_table
from .arrow import record_batches

_SAMPLE_ROWS, _MAX_DEPTH, _MAX_FIELDS = 100, 12, 1_000


def with_fields(split: Split) -> Split:
    """A field under a list has the list's values: one, or a list of them if any row has several."""
    if not isinstance(split, Dataset):
        return split
    features, fields = split.features, dict[str, list[Any]]()
    for column in features:
        if not column.endswith(graph_column("")) and _holds_objects(split, column, features[column]):
            fields |= _field_columns([fields_of(cell, column) for cell in read_column(split, column)])
    fields = {name: cells for name, cells in fields.items() if name not in features}
    for column in split.data.schema:
        if "struct<>" in str(column.type):  # Parquet, in which `parse` saves, cannot hold an object without fields
            fields[column.name] = [json.dumps(cell, default=str) for cell in read_column(split, column.name)]
    return with_columns(split, fields)


def with_columns(split: Dataset, columns: dict[str, list[Any]]) -> Dataset:
    if not columns:
        return split
    rows = list(zip(*columns.values(), strict=True))
    table = pa.Table.from_batches(record_batches(lambda: (dict(zip(columns, row, strict=True)) for row in rows)))
    added = Dataset(table, fingerprint=Hasher.hash(repr([list(columns), rows])))
    return concatenate_datasets([split.remove_columns(list(columns.keys() & split.column_names)), added], axis=1)


def parent_column(name: str, columns: Collection[str]) -> str | None:
    """The column that `name` is a field of."""
    return min((column for column in columns if name.startswith(f"{column}.")), key=len, default=None)


def is_cancelled(item: Any) -> bool:
    return isinstance(item, dict) and item.get("was_cancelled") is True


def fields_of(cell: Any, column: str) -> dict[str, Any]:
    """The fields of an object or a list of objects, which may be written in a text cell."""
    found = defaultdict(list)
    for name, value in _walk(as_objects(cell), column, _MAX_DEPTH):
        found[name].append(value)
    return {
        name: values[0] if len(values) == 1 else [item for value in values for item in _items(value)]
        for name, values in found.items()
    }


def _walk(objects: list[dict[str, Any]], path: str, depth: int) -> Iterator[tuple[str, Any]]:
    for item in objects if depth else []:
        if is_cancelled(item):
            continue
        fields = dict(item)
        if "value" in item and isinstance(question := item.get("from_name"), str):  # one answer on a form
            fields.setdefault(question, item["value"])
        for key, value in fields.items():
            name = f"{path}.{key}".strip()
            inner = [] if isinstance(value, str) else as_objects(value)
            if value not in (None, {}) and (not inner or is_score_table(value)):
                yield name, value
            yield from _walk(inner, name, depth - 1)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _holds_objects(split: Dataset, column: str, feature: Any) -> bool:
    while isinstance(feature, List):
        feature = feature.feature
    if isinstance(feature, Value) and "string" in feature.dtype:
        return any(map(as_objects, islice(read_column(split, column), _SAMPLE_ROWS)))
    return isinstance(feature, dict)


def _field_columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    counts = Counter(name for row in rows for name, value in row.items() if value != [])
    if len(counts) > _MAX_FIELDS:  # the keys are data, such as words or ids
        return {}
    columns = {}
    for name in counts:
        if not _mixes_questions(name, rows):
            cells = [row.get(name) for row in rows]
            has_lists = any(isinstance(cell, list) for cell in cells)
            columns[name] = [_items(cell) if has_lists and cell is not None else cell for cell in cells]
    return columns


def _mixes_questions(name: str, rows: list[dict[str, Any]]) -> bool:
    """If a form has two choices to make, `result.value.choices` gives way to `result.topic.choices` and its like."""
    form, _, field = name.rpartition(".value.")
    if not form:
        return False
    questions = {
        question
        for row in rows
        for question in _items(row.get(f"{form}.from_name"))
        if f"{form}.{question}.{field}" in row
    }
    return len(questions) > 1
