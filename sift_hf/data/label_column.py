"""Decide which of a table's columns holds the labels."""

from collections.abc import Sequence
from typing import Any

from datasets import ClassLabel, Dataset, Features, List

from ..modeling.errors import InputError, at, excerpt
from ..preprocessing.cache import map_rows
from ..preprocessing.columns.access import Split, column_names, find_column, listed, match_column, split_names
from ..preprocessing.columns.label_cells import label_key, says_no_label
from .annotations import settle_annotations
from .sources import LoadedSplits, role_of
from .text_columns import header_advice

_APPLIES = {**dict.fromkeys(["1", "true", "yes", "y"], True), **dict.fromkeys(["0", "false", "no", "n"], False)}


def choose_label_column(source: LoadedSplits, asked: str | None) -> str:
    """Several names between commas are a column for each label, which the splits then have as one.

    The splits that are not for testing lose the rows that their annotators turned down.
    """
    first = next(iter(source.splits))
    with at(source.origins[first]):
        column = _named_column(source.splits[first], asked)
    for name, split in source.splits.items():
        if role_of(name) == "test":
            continue
        with at(source.origins[name]):
            if not (found := match_column(column_names(split), column)):
                if "," not in column:
                    raise InputError(
                        f"there is no label column {column!r} among {listed(column_names(split))}; "
                        f"--label_column_name names it{header_advice(split)}"
                    )
                split = join_label_columns(split, split_names(column) or [], column)
            if isinstance(split, Dataset):
                rows = len(split)
                split = settle_annotations(split, found or column, source.origins[name])
                if len(split) < rows:  # later messages count rows
                    source.origins[name] += " (the rows that are kept)"
        source.splits[name] = split
    return column


def _named_column(split: Split, asked: str | None) -> str:
    """An object with a single field, such as {"spam": 0.0}, stands for that field."""
    columns = column_names(split)
    found = [match_column(columns, name) for name in ([asked] if asked else ["label", "labels"])]
    column = next(filter(None, found), asked or "label")
    fields = (split.features or {}).get(column)
    if isinstance(fields, dict) and len(fields) == 1:
        return match_column(columns, f"{column}.{next(iter(fields))}") or column
    return column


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
