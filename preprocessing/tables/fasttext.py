"""fastText's format: a text a line, with words such as __label__spam anywhere in it."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..text_files import read_lines
from .records import Record

_LABEL = re.compile(r"(?<!\S)__label__(\S+?)(?:\s*,)?(?:\s+|$)")


def is_fasttext(path: Path, encoding: str | None) -> bool:
    return bool(_LABEL.search(next(filter(str.strip, read_lines(path, encoding)), "")))


def fasttext_records(path: Path, encoding: str | None) -> Iterator[Record]:
    for line in filter(str.strip, read_lines(path, encoding)):
        yield {"text": _LABEL.sub("", line).strip(), "label": _LABEL.findall(line) or None}
