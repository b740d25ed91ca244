"""Open a text file however it was saved: gzipped or not, in any common encoding, with any line endings."""

import codecs
import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from ..modeling.errors import InputError, excerpt

MAX_LINE_CHARACTERS = 100_000_000

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def file_suffix(path: Path) -> str:
    """The format's suffix, in lower case: ".tsv" for "train.TSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def plain_or_gzipped(path: Path) -> Path:
    """`path`, or its gzipped copy if only that exists."""
    gzipped = Path(f"{path}.gz")
    return gzipped if gzipped.exists() and not path.exists() else path


def open_binary(path: Path) -> IO[bytes]:
    try:
        with path.open("rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
        return gzip.open(path) if gzipped else path.open("rb")  # type: ignore[return-value]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line with its ending as "\\n"."""
    try:
        with io.TextIOWrapper(open_binary(path), encoding=_find_encoding(path)) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), start=1):
                if "\0" in line:
                    raise InputError(f"{path}, line {number}: holds a NUL character; is this a text file?")
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters")
                yield line.removeprefix("\ufeff")  # files joined with `cat` keep each part's mark
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8, UTF-16 or Windows-1252 text ({error}); save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged or cut short: {error}") from error


def _find_encoding(path: Path) -> str:
    with open_binary(path) as file:
        head = file.read(4096)
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if zeros.count(0) > len(head) / 4:
            return encoding
    first_invalid, has_utf8 = None, False
    with open_binary(path) as file:
        for number, line in enumerate(file, start=1):
            try:
                has_utf8 |= not line.decode().isascii()
            except UnicodeDecodeError:
                first_invalid = first_invalid or number
    if first_invalid and has_utf8:
        raise InputError(f"{path}, line {first_invalid}: not UTF-8, though other lines are; the file mixes encodings")
    return "cp1252" if first_invalid else "utf-8"


def read_blocks(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of non-blank lines, without their endings, and the number of its first line."""
    for blank, run in groupby(enumerate(read_lines(path), start=1), key=lambda item: not item[1].strip()):
        if not blank:
            numbered = list(run)
            yield numbered[0][0], [line.rstrip("\n") for _, line in numbered]


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line's number and object."""
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip():
            record = parse_json(line, path, number)
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {number}: expected a JSON object, got {excerpt(record)}")
            yield number, record


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {first_line + error.lineno - 1}: not valid JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}, line {first_line}: JSON nested too deeply, or with a huge number") from error


def content_hash(paths: Iterable[Path]) -> str:
    """A hash of the files' bytes, in order. A folder stands for the files in it."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(item for item in path.rglob("*") if item.is_file()) if path.is_dir() else [path]:
            try:
                with file.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from error
    return digest.hexdigest()[:16]
