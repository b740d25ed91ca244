"""Decide which of a table's columns holds the labels."""

from ..modeling.errors import InputError, at, excerpt
from ..preprocessing.columns.access import column_names, match_column, split_names
from ..preprocessing.columns.label_columns import join_label_columns
from .sources import Source, role_of
from .text_columns import header_advice


def choose_label_column(source: Source, asked: str | None) -> str:
    """Several names between commas are a column for each label, which the splits then have as one."""
    first = next(iter(source.splits))
    with at(source.origins[first]):
        columns = column_names(source.splits[first])
        found = [match_column(columns, name) for name in ([asked] if asked else ["label", "labels"])]
    column = next(filter(None, found), asked or "label")
    for name, split in source.splits.items():
        with at(source.origins[name]):
            if role_of(name) == "test" or match_column(column_names(split), column):
                continue
            if "," not in column:
                raise InputError(
                    f"there is no label column {column!r} among {excerpt(column_names(split), 300)}; "
                    f"--label_column_name names it{header_advice(split)}"
                )
            source.splits[name] = join_label_columns(split, split_names(column) or [], column)
    return column
