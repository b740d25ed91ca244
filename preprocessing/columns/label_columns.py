"""Join a column of zeros and ones for each label into one column of lists."""

from collections.abc import Sequence
from typing import Any

from datasets import ClassLabel, Features, List

from ...modeling.errors import InputError, excerpt
from ..cache import map_rows
from .access import Split, column_names, find_column
from .label_cells import label_key, says_no_label

_APPLIES = {**dict.fromkeys(["1", "true", "yes", "y"], True), **dict.fromkeys(["0", "false", "no", "n"], False)}


def join_label_columns(split: Split, names: Sequence[str], joined: str) -> Split:
    """A row with an empty cell among them is unlabelled."""
    columns = [find_column(column_names(split), name) for name in names]
    if len(set(columns)) < len(columns):
        raise InputError(f"--label_column_name names a column twice: {list(names)}")

    def join(batch: dict[str, list[Any]], rows: list[int]) -> dict[str, list[Any]]:
        cells = zip(*(batch[column] for column in columns), strict=True)
        return {joined: [_class_ids(values, columns, row) for values, row in zip(cells, rows, strict=True)]}

    kept = {name: feature for name, feature in (split.features or {}).items() if name not in columns}
    features = Features({**kept, joined: List(ClassLabel(names=list(names)))})
    return map_rows(split, join, names, batched=True, with_indices=True, remove_columns=columns, features=features)


def _class_ids(values: Sequence[Any], columns: list[str], row: int) -> list[int] | None:
    if any(map(says_no_label, values)):
        return None
    for value, column in zip(values, columns, strict=True):
        if label_key(value) not in _APPLIES:
            raise InputError(
                f"row {row + 1}, column {column!r}: a column for one label holds 0 or 1, not {excerpt(value)}"
            )
    return [index for index, value in enumerate(values) if _APPLIES[label_key(value)]]
