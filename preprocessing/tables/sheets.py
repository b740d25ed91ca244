"""The rows of the sheet that holds a workbook's table."""

import datetime
import logging
import re
import warnings
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError
from ..text_files import open_binary
from .header import Hints, Row, find_header

logger = logging.getLogger(__name__)

# Only what has to be escaped: openpyxl has already taken the guard off a text's own "_x0041_" in most workbooks.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)


def sheet_rows(path: Path, hints: Hints) -> list[Row]:
    """A formula counts as the value that the spreadsheet last showed."""
    values, formulas = _read_cells(path, data_only=True), _read_cells(path, data_only=False)
    sheets = {title: rows for title, cells in values.items() if (rows := _as_rows(cells))}
    if not sheets:
        return []
    title = _choose_sheet(sheets, hints)
    for saved, written in zip(values[title], formulas[title], strict=True):
        for value, cell in zip(saved, written, strict=True):
            if cell.data_type == "f" and value.value is None and value.data_type != "str":
                raise InputError(
                    f"sheet {title!r}, cell {cell.coordinate}: the formulas have no saved values; "
                    "open the workbook in a spreadsheet program and save it again"
                )
    if len(sheets) > 1:
        logger.warning("%s: the sheet %r is read, and not %s.", path, title, [name for name in sheets if name != title])
    return sheets[title]


def _choose_sheet(sheets: dict[str, list[Row]], hints: Hints) -> str:
    """The one with columns that are expected, or else the longest, if the others have one cell a row, as notes do."""
    named = [
        title
        for title, rows in sheets.items()
        if hints.expects(find_header(rows, hints._replace(column_names=None))[1])
    ]
    longest = max(sheets, key=lambda title: len(sheets[title]))
    tables = named or [
        title for title, rows in sheets.items() if title == longest or min(len(rows), len(rows[-1][1])) > 1
    ]
    if len(tables) > 1:
        raise InputError(f"several sheets hold a table: {tables}; save the one you want as a file of its own")
    return tables[0]


def _read_cells(path: Path, data_only: bool) -> dict[str, list[Any]]:
    import openpyxl

    with open_binary(path) as file, warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
        try:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=data_only).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some writers record a wrong size
            return {sheet.title: list(sheet.iter_rows()) for sheet in sheets if sheet.sheet_state == "visible"}
        except Exception as error:  # zip, XML and key errors, among others
            raise InputError(f"not a readable xlsx workbook ({error})") from error


def _as_rows(sheet: list[Any]) -> list[Row]:
    rows = [(number, [_as_text(cell.value) for cell in cells]) for number, cells in enumerate(sheet, start=1)]
    rows = [(number, cells) for number, cells in rows if "".join(cells).strip()]
    used = sorted({index for _, cells in rows for index, cell in enumerate(cells) if cell.strip()})
    return [(number, [cells[index] if index < len(cells) else "" for index in used]) for number, cells in rows]


def _as_text(value: Any) -> str:
    """A cell as a CSV of the sheet would hold it."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).replace("_x000D_\n", "\n")
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
