"""The records of JSON, JSON Lines and fastText files."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, excerpt
from ..text_files import file_suffix, parse_json, parse_json_object, read_lines

Record = dict[str, Any]

_LABEL = re.compile(r"(?<!\S)__label__(\S+?)(?:\s*,)?(?:\s+|$)")


def json_records(path: Path, encoding: str | None) -> Iterator[Record]:
    """JSON Lines, a list of objects, an object that holds such a list, or a table as pandas writes it."""
    start = list(islice(filter(None, map(str.strip, read_lines(path, encoding))), 2))
    if not start or (len(start) == 2 and start[0][0] == start[1][0] == "{" and start[0][-1] == "}"):
        lines = enumerate(read_lines(path, encoding), start=1)
        yield from (parse_json_object(line, path, number) for number, line in lines if line.strip())
        return
    content = parse_json("".join(read_lines(path, encoding)), path)
    if isinstance(content, dict):
        is_one_row = file_suffix(path) != ".json" and any(isinstance(value, str) for value in content.values())
        content = [content] if is_one_row else _unwrap(content)
    for row, record in enumerate(content if isinstance(content, list) else [content], start=1):
        if not isinstance(record, dict):
            raise InputError(f"row {row}: expected an object, got {excerpt(record)}")
        yield record


def _unwrap(content: Record) -> list[Any]:
    lists = {name: value for name, value in content.items() if isinstance(value, list)}
    tables = [name for name, value in lists.items() if value and isinstance(value[0], dict)]
    columns, data = lists.get("columns"), lists.get("data")
    if columns and data and all(isinstance(row, list) and len(row) == len(columns) for row in data):
        return [dict(zip(map(str, columns), row, strict=True)) for row in data]
    if len(tables) < len(lists) == len(content) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if len(tables) > 1:
        raise InputError(f"it holds several tables ({', '.join(tables)}); save each as a file of its own")
    if tables:
        return content[tables[0]]
    values = list(content.values())
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in values[0]):  # column → row number → value
            return [{name: column.get(row) for name, column in content.items()} for row in values[0]]
        return values
    return [content]


def is_fasttext(path: Path, encoding: str | None) -> bool:
    return bool(_LABEL.search(next(filter(str.strip, read_lines(path, encoding)), "")))


def fasttext_records(path: Path, encoding: str | None) -> Iterator[Record]:
    for line in filter(str.strip, read_lines(path, encoding)):
        yield {"text": _LABEL.sub("", line).strip(), "label": _LABEL.findall(line) or None}
