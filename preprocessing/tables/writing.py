"""Write rows as a table, whole or not at all, and so that a spreadsheet shows text as text."""

import csv
import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...modeling.errors import InputError
from ..numbers import to_number
from ..output import written_whole

logger = logging.getLogger(__name__)

OUTPUT_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_MAX_SHEET_ROWS, _MAX_SHEET_CELL = 1_048_576, 32_767

Rows = Iterable[Sequence[Any]]


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    suffix = path.suffix.lower()
    with written_whole(path) as scratch:
        if suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in rows]), scratch)
        elif suffix == ".xlsx":
            _write_sheet(scratch, columns, rows)
        else:
            # Without the mark, Excel reads a CSV file as Windows-1252.
            with scratch.open("w", encoding="utf-8-sig" if suffix == ".csv" else "utf-8", newline="") as file:
                if suffix == ".jsonl":
                    file.writelines(_json(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
                else:
                    write_delimited(file, columns, rows, "," if suffix == ".csv" else "\t")


def write_delimited(file: IO[str], columns: Sequence[str], rows: Rows, delimiter: str) -> None:
    """These formats cannot mark a cell as text, so one that a spreadsheet would run as a formula gets an apostrophe."""
    guarded = 0

    def cell(value: Any) -> Any:
        nonlocal guarded
        if isinstance(value, str) and _is_formula(value):
            guarded += 1
            return "'" + value
        return _json(value) if isinstance(value, list | dict) else value

    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)
    if guarded:
        logger.warning(
            "%d cells got a leading ' so that they are not formulas. xlsx, Parquet and JSON Lines need none.", guarded
        )


def _is_formula(text: str) -> bool:
    """Neither a number nor signs alone, such as the labels + and -, can run."""
    return text.lstrip().startswith(("=", "+", "-", "@")) and to_number(text) is None and bool(text.strip("+-"))


def _write_sheet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = Workbook()
    for number, row in enumerate([columns, *rows], start=1):
        for column, value in enumerate(row, start=1):
            if value is not None and not isinstance(value, int | float):
                text = _json(value) if isinstance(value, list | dict) else str(value)
                value = ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
            if number > _MAX_SHEET_ROWS or len(str(value)) > _MAX_SHEET_CELL:
                raise InputError(f"row {number - 1} does not fit in an xlsx sheet: write another format")
            cell = workbook.active.cell(number, column, value)
            if isinstance(value, str):
                cell.data_type = "s"
    workbook.save(path)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
