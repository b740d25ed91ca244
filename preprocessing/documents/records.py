"""Read JSON and CSV as records, in which each value stands beside its key."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from ...modeling.errors import InputError
from .composing import Content, Paragraph, Table, TableCell, compose, distinct_names
from .document import BlockKind, Document

_NOT_A_STRING = re.compile(r"true|false|null|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|[\[{\"\s].*|.*\s|", re.DOTALL)


class _Written(str):
    """A number as the file has it: 1.50 is not read as 1.5."""


class _Object(list[tuple[object, object]]):
    """Its keys and values, even if a key comes twice."""


def read_json(text: str) -> Document:
    """One value, or one after another as in JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_Object, parse_int=_Written, parse_float=_Written, strict=False)
    values, position = [], 0
    try:
        while start := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from error
    return read_records(values)


def read_records(values: Iterable[object]) -> Document:
    return compose([table for value in values for table in _tables(value)], "records")


def _tables(value: object) -> Iterator[Table]:
    """A table for each record: a row of its own values, and under it a row for each record that is inside it."""
    for item in value if _holds_records(value) else [value]:  # type: ignore[attr-defined]
        rows = [[TableCell([_field(text)]) for text in row] for row in _rows(item, "") if row]
        yield Table(rows, header_rows=0)


def _pairs(value: object) -> Sequence[tuple[object, object]]:
    return list(value.items()) if isinstance(value, Mapping) else value if isinstance(value, _Object) else ()


def _holds_records(value: object) -> bool:
    is_list = isinstance(value, list | tuple) and not isinstance(value, _Object)
    return is_list and any(isinstance(item, Mapping | list | tuple) for item in value)  # type: ignore[attr-defined]


def _rows(value: object, path: str) -> Iterator[list[str]]:
    if pairs := _pairs(value):
        named = [(f"{path}.{key}" if path else str(key), item) for key, item in pairs]
        inner = [(name, item) for name, item in named if _pairs(item) or _holds_records(item)]
        yield [f"{name}: {_shown(item)}" for name, item in named if not (_pairs(item) or _holds_records(item))]
        for name, item in inner:
            yield from _rows(item, name)
    elif _holds_records(value):
        for item in value:  # type: ignore[attr-defined]
            yield from _rows(item, path)
    else:
        yield [f"{path}: {_shown(value)}" if path else _shown(value)]


def _shown(value: object, is_listed: bool = False) -> str:
    if isinstance(value, Mapping | _Object):
        return "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_shown(item, is_listed=True) for item in value)}]"
    if isinstance(value, _Written):
        return value
    if isinstance(value, str) and not is_listed and not _NOT_A_STRING.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _field(text: str, line: int = 0) -> Paragraph:
    return Paragraph(BlockKind.FIELD, line=line).add(text)


def read_delimited(path: Path, encoding: str | None) -> Document:
    """Every row is kept, titles and totals too."""
    from ..tables.delimited import DelimitedFile  # which takes a second to import
    from ..tables.header import Hints, find_header

    file = DelimitedFile(path, Hints.checked(encoding, None))
    if not any(file):
        return compose([], "records")
    file.choose_splitter()
    header_line, header = find_header(file, file.hints)
    names = distinct_names([name.strip() for name in header])
    content: Content = []
    for line, cells in file:
        keys = [f"{name}: " for name in names] if line > header_line else []
        fields = [key + cell.strip() for key, cell in zip_longest(keys, cells, fillvalue="") if cell.strip()]
        content.append(Table([[TableCell([_field(text, line)]) for text in fields]], header_rows=0))
    return compose(content, "records")
