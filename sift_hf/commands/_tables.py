"""What the commands that answer with a table share."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..modeling.errors import visible
from ..preprocessing.mapped_files import read_batches
from ..preprocessing.tables.writing import delimited_lines, write_table


def put_table(output: Path | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Into the file, or printed as TSV."""
    if output:
        write_table(output, columns, rows)
    else:
        sys.stdout.writelines(map(visible, delimited_lines(columns, rows, "\t")))


def put_beside(output: Path | None, table: Dataset, added: Sequence[str], records: Iterator[dict[str, Any]]) -> None:
    """The table's own columns, and after them those of the records, under other names if theirs are taken."""
    names = list(added)
    while set(names) & set(table.column_names):
        names = [f"new_{name}" for name in names]
    own = (row for batch in read_batches(table) for row in zip(*batch.values(), strict=True))
    rows = ([*row, *(record[name] for name in added)] for row, record in zip(own, records, strict=True))
    put_table(output, [*table.column_names, *names], rows)
