"""Read a table for its texts alone, and leave no copy of it."""

import logging
from collections.abc import Sequence
from pathlib import Path

from datasets import Dataset

from ..modeling.errors import at
from ..preprocessing.columns.access import match_column, split_names
from ..preprocessing.tables.header import Hints
from ..preprocessing.tables.nested import with_columns, with_fields
from ..preprocessing.tables.reading import read_table_as_written
from .text_columns import choose_text_columns, expected_columns, report_guess

logger = logging.getLogger(__name__)


def read_text_table(
    path: Path,
    text_column_names: Sequence[str] | None,
    encoding: str | None,
    column_names: Sequence[str] | None,
    trained_on: Sequence[str] | None = None,
    usual: Sequence[Sequence[str]] = (),
    keeps_blank_rows: bool = False,
) -> tuple[Dataset, list[str]]:
    """The rows, and their text columns. The three arguments after `path` are the flags of those names.

    `usual` are the columns that a job looks for first. A text that is a nested field is added to the table.
    """
    asked = split_names(text_column_names)
    hints = Hints.checked(encoding, column_names, expected_columns(asked, trained_on, *usual))
    table = read_table_as_written(path, hints._replace(keeps_blank_rows=keeps_blank_rows), cache=False)
    with at(path):
        nested = with_fields(table)
        found = (names for names in usual if all(match_column(nested.column_names, name) for name in names))
        trained_on = next(found, trained_on)
        text_columns = choose_text_columns(nested, asked, trained_on)
    table = with_columns(table, {name: nested[name][:] for name in text_columns if name not in table.column_names})
    if not asked:
        report_guess(table, path, text_columns, trained_on)
    logger.info("%s: %d rows, with the texts in %s.", path, len(table), " and ".join(map(repr, text_columns)))
    return table, text_columns
