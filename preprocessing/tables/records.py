"""The records of JSON, JSON Lines and xlsx files."""

import datetime
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, excerpt
from ..text_files import open_binary, parse_json, read_json_lines, read_lines
from .header import HeadedRows, is_blank

Record = dict[str, Any]


class JsonLines:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Iterator[Record]:
        return (record for _, record in read_json_lines(self.path))


def json_records(path: Path) -> Iterable[Record]:
    """JSON Lines, a list of objects, an object that holds such a list, or a table as pandas writes it."""
    lines = (line.strip() for line in read_lines(path) if line.strip())
    first, second = next(lines, ""), next(lines, "")
    if not first or (first.startswith("{") and first.endswith("}") and second.startswith("{")):
        return JsonLines(path)
    content = parse_json("".join(read_lines(path)), path)
    if isinstance(content, dict):
        content = _unwrap(content)
    if not isinstance(content, list):
        raise InputError(f"{path}: expected a list of objects, got {excerpt(content)}")
    for row, record in enumerate(content, start=1):
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {row}: expected an object, got {excerpt(record)}")
    return content


def _unwrap(content: Record) -> list[Any]:
    values = list(content.values())
    tables = [
        name for name, value in content.items() if value and isinstance(value, list) and isinstance(value[0], dict)
    ]
    columns, data = content.get("columns"), content.get("data")
    if (
        isinstance(columns, list)
        and isinstance(data, list)
        and all(isinstance(row, list) and len(row) == len(columns) for row in data)
    ):
        return [dict(zip(map(str, columns), row, strict=True)) for row in data]
    if (
        values
        and all(isinstance(value, list) for value in values)
        and len(set(map(len, values))) == 1
        and len(tables) < len(values)
    ):
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    if len(tables) > 1:
        raise InputError(f"it holds several tables ({', '.join(tables)}); save each as a file of its own")
    if tables:
        return content[tables[0]]
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in values[0]):  # column → row number → value
            return [{name: column.get(row) for name, column in content.items()} for row in values[0]]
        return values
    return [content]


def sheet_records(path: Path) -> Iterable[Record]:
    """The one sheet that holds a table. A formula counts as the value that the spreadsheet last showed."""
    import openpyxl

    try:
        with open_binary(path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {
                sheet.title: _read_sheet(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # zip, XML and key errors, among others
        raise InputError(f"{path}: not a readable xlsx workbook ({error})") from error
    filled = {title: rows for title, rows in sheets.items() if rows}
    # A cover sheet or a sheet of notes has one cell a row.
    tables = {title: rows for title, rows in filled.items() if len(rows) > 1 and len(rows[-1][1]) > 1} or filled
    if len(tables) > 1:
        raise InputError(
            f"several sheets hold a table ({', '.join(tables)}); save the one you want as a file of its own"
        )
    return HeadedRows(next(iter(tables.values()), []), path, "row")


def _read_sheet(sheet: Any) -> list[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some writers record a wrong size
    rows = [
        (number, list(map(_cell, cells))) for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1)
    ]
    rows = [(number, cells) for number, cells in rows if not all(map(is_blank, cells))]
    used = sorted({index for _, cells in rows for index, cell in enumerate(cells) if not is_blank(cell)})
    return [(number, [cells[index] if index < len(cells) else "" for index in used]) for number, cells in rows]


def _cell(value: Any) -> str:
    """A cell as the text that a CSV of the sheet would hold."""
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unescape(str(value)).replace("\r\n", "\n")
