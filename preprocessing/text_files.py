"""Read a text file's lines, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from ..modeling.errors import InputError, excerpt
from .file_types import BINARY_SUFFIXES, SIGNATURE_BYTES, binary_suffix, describe_type, refuse_pipe

MAX_LINE_CHARACTERS = 100_000_000
_SAMPLE_LINES = 100
# What spreadsheets and editors save. The rest of chardet's list would claim some ASCII files, and many short ones.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 mac-roman "
    "cp932 cp949 gb18030 big5hkscs"
).split()
_ADVICE = "save the file as UTF-8, or name its encoding, as in --encoding cp1251"


def file_suffix(path: Path) -> str:
    """The format's suffix, in lower case: ".tsv" for "train.TSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def plain_or_gzipped(path: Path) -> Path:
    """`path`, or its gzipped copy if only that exists."""
    gzipped = Path(f"{path}.gz")
    return gzipped if gzipped.exists() and not path.exists() else path


@contextmanager
def open_binary(path: Path) -> Iterator[Any]:
    refuse_pipe(path)
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or f'damaged or cut short: {error}'}") from error


def first_bytes(path: Path) -> bytes:
    with open_binary(path) as file:
        return file.read(SIGNATURE_BYTES)


def refuse_binary(path: Path, readable: str) -> None:
    """`readable` names the types that the caller takes."""
    found, named = binary_suffix(first_bytes(path)), file_suffix(path)
    if named in BINARY_SUFFIXES or found:
        raise InputError(
            f"{path}: this is {describe_type(named if named in BINARY_SUFFIXES else str(found))}. Give {readable}"
        )


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise InputError(f"--encoding {encoding!r} is no text encoding, as utf-8 and cp1251 are") from error


def guess_encoding(path: Path) -> str:
    """chardet weighs only the start of what it is given, so it gets the first lines and those that are not ASCII."""
    with open_binary(path) as file:
        informative = (line for number, line in enumerate(file) if number < 3 or not line.isascii() or 0 in line)
        sample = list(islice(informative, _SAMPLE_LINES))
    # UTF-8 with a broken line would pass for another encoding, and `read_lines` could not name that line.
    are_whole = [line.decode(errors="ignore").encode() == line for line in sample if not line.isascii()]
    if 2 * sum(are_whole) >= len(are_whole) and not any(0 in line for line in sample):
        return "utf-8"
    return chardet.detect(b"".join(sample), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def read_lines(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[str]:
    """Yield each line with its ending: "\\n", unless `newline` is "", which keeps the file's."""
    check_encoding(encoding)
    refuse_binary(path, "a text file")
    encoding = encoding or guess_encoding(path)
    with open_binary(path) as file, io.TextIOWrapper(file, encoding, "surrogateescape", newline) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), start=1):
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise InputError(f"{path}, line {number}: a character is broken, or is not {encoding}; {_ADVICE}")
            if "\0" in line:
                raise InputError(f"{path}, line {number}: holds a NUL character; is this a text file?")
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters")
            yield line.removeprefix("\ufeff")  # files joined with `cat` keep each part's mark


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {first_line + error.lineno - 1}: not valid JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}, line {first_line}: JSON nested too deeply, or with a huge number") from error


def parse_json_object(line: str, path: Path, number: int) -> dict[str, Any]:
    if not isinstance(record := parse_json(line, path, number), dict):
        raise InputError(f"{path}, line {number}: expected a JSON object, got {excerpt(record)}")
    return record
