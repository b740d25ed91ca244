"""Write rows as a table, whole or not at all, so that it reads back as it was and a spreadsheet shows text as text."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from ...modeling.batching import batched
from ...modeling.errors import InputError
from ..numbers import to_number
from ..output import written_whole

logger = logging.getLogger(__name__)

OUTPUT_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
TO_LABEL_COLUMNS = ("sentence1", "sentence2", "label")
_OUR_COLUMNS = [
    {"prediction"},
    {*TO_LABEL_COLUMNS},
    {"supported", "sentences"},
    {"first_row", "second_row"},
    {"group", "row"},
]
_PARQUET_ROWS = 2000
_MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS, _MAX_SHEET_CELL = 1_048_576, 16_384, 32_767
# What XML cannot hold or would change, and the start of what a spreadsheet would take for an escape.
_ESCAPED_IN_SHEETS = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|(?<=\r)\n|_(?=x[0-9A-Fa-f]{4})")

Rows = Iterable[Sequence[Any]]


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    suffix = path.suffix.lower()
    with written_whole(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(scratch, columns, rows)
        elif suffix == ".xlsx":
            _write_sheet(scratch, columns, rows)
        else:
            # Without the mark, Excel reads a CSV file as Windows-1252.
            with scratch.open("w", encoding="utf-8-sig" if suffix == ".csv" else "utf-8", newline="") as file:
                if suffix == ".jsonl":
                    file.writelines(_json(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
                else:
                    file.writelines(delimited_lines(columns, rows, "," if suffix == ".csv" else "\t"))


def delimited_lines(columns: Sequence[str], rows: Rows, delimiter: str) -> Iterator[str]:
    """These formats cannot mark a cell as text, so one that a spreadsheet would run as a formula gets an apostrophe."""
    needs_quotes, guarded, has_breaks = re.compile(f'[{delimiter}"\r\n\ufeff]'), 0, False

    def line(number: int, row: Sequence[Any], quotes_all: bool = False) -> str:
        nonlocal guarded, has_breaks
        cells = []
        for cell in map(_as_text, row):
            if re.search("\0|[\r\n]\ufeff", cell):
                raise InputError(f"row {number} holds a NUL or a byte order mark, which CSV and TSV lose: write .jsonl")
            if _needs_guard(cell):
                cell, guarded = "'" + cell, guarded + 1
            has_breaks = has_breaks or "\n" in cell
            cells.append('"' + cell.replace('"', '""') + '"' if quotes_all or needs_quotes.search(cell) else cell)
        return delimiter.join(cells) + "\n"

    with TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="\n") as body:
        body.writelines(line(number, row) for number, row in enumerate(rows, start=1))
        # A quoted header tells a cell of several lines from rows between two stray quotes.
        yield line(0, columns, quotes_all=has_breaks or any("\n" in name for name in columns))
        body.seek(0)
        yield from body
    if guarded:
        logger.warning(
            "%d cells got a leading ' so that they are not formulas. xlsx, Parquet and JSON Lines need none.", guarded
        )


def unguarded(record: dict[str, Any]) -> dict[str, Any]:
    """A row of a table that we wrote, without those apostrophes. In other tables they are the user's own."""
    if not any(record.keys() >= columns for columns in _OUR_COLUMNS):
        return record
    return {_unguard(name): cell and _unguard(cell) for name, cell in record.items()}


def _unguard(cell: str) -> str:
    return cell.removeprefix("'") if _needs_guard(cell) else cell


def _needs_guard(cell: str) -> bool:
    """Neither a number nor signs alone, such as the labels + and -, can run."""
    text = cell.lstrip("'")  # which needs one more, to be told from a guarded cell
    return text.lstrip().startswith(("=", "+", "-", "@")) and to_number(text) is None and bool(text.strip("+-"))


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Batch by batch. A column's type is known only after the last, since the first may hold nothing but nulls."""
    try:
        with TemporaryDirectory() as folder:
            parts: list[Path] = []
            for batch in batched(rows, _PARQUET_ROWS):
                parts.append(Path(folder, f"{len(parts)}.arrow"))
                feather.write_feather(
                    pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in batch]), parts[-1]
                )
            schemas = [feather.read_table(part).schema for part in parts] or [
                pa.schema((name, pa.null()) for name in columns)
            ]
            with pq.ParquetWriter(path, schema := pa.unify_schemas(schemas, promote_options="permissive")) as writer:
                for part in parts:
                    writer.write_table(pa.Table.from_pylist(feather.read_table(part).to_pylist(), schema))
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"a column does not fit in Parquet ({error}): write .jsonl") from error


def _write_sheet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for number, row in enumerate(chain([columns], rows), start=1):
        cells = []
        for column, value in enumerate(row, start=1):
            if value is not None and not _fits_sheet_number(value):
                value = _ESCAPED_IN_SHEETS.sub(lambda match: f"_x{ord(match[0]):04X}_", _as_text(value))
            if number > _MAX_SHEET_ROWS or column > _MAX_SHEET_COLUMNS or len(str(value)) > _MAX_SHEET_CELL:
                raise InputError(f"row {number - 1} does not fit in an xlsx sheet: write another format")
            cells.append(WriteOnlyCell(sheet, value))
            if isinstance(value, str):
                cells[-1].data_type = "s"
        sheet.append(cells)
    workbook.save(path)


def _fits_sheet_number(value: Any) -> bool:
    """A spreadsheet keeps 15 digits."""
    return isinstance(value, int | float) and abs(value) < 1e15 and float(f"{value:.15g}") == value


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return _json(value)
    return "" if value is None else str(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
