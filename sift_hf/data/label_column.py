"""Decide which of a table's columns holds the labels."""

from datasets import Dataset

from ..modeling.errors import InputError, at
from ..preprocessing.columns.access import Split, column_names, listed, match_column, split_names
from ..preprocessing.columns.label_columns import join_label_columns
from .annotations import settle_annotations
from .sources import Source, role_of
from .text_columns import header_advice


def choose_label_column(source: Source, asked: str | None) -> str:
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
