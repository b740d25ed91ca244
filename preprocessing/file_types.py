"""What a path holds: a pipe that can be read only once, or a kind of file that is no text."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import filetype

from ..modeling.errors import InputError

STANDARD_INPUT = Path("-")
SIGNATURE_BYTES, _CHUNK_BYTES = 8192, 2**20
_DESCRIPTIONS = {
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".heic"], "an image"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods", ".numbers"], "a workbook"),
    **dict.fromkeys([".pptx", ".ppt", ".odp"], "a slide deck"),
    **dict.fromkeys([".docx", ".doc", ".odt", ".rtf", ".pages", ".epub", ".pdf"], "a document"),
}
BINARY_SUFFIXES = tuple(_DESCRIPTIONS)


def is_pipe(path: Path) -> bool:
    """Standard input and devices count too."""
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or path == STANDARD_INPUT or path.as_posix().startswith(("/dev/stdin", "/dev/fd/"))


def refuse_pipe(path: Path) -> None:
    """For a reader that goes through its file more than once, and would find a pipe empty the second time."""
    if is_pipe(path):
        raise InputError(f"{path}: a pipe can be read only once, and this input is read again: save it as a file")


@contextmanager
def as_regular_file(path: Path, max_bytes: int | None = None) -> Iterator[Path]:
    """`path` itself, or for a pipe a private copy that lasts as long as the block."""
    if not is_pipe(path):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with (
            nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as pipe,
            copy.open("wb") as file,
        ):
            while chunk := pipe.read(_CHUNK_BYTES):
                file.write(chunk)
                if max_bytes and file.tell() > max_bytes:
                    raise InputError(f"{path}: it is over the limit of {max_bytes:,} bytes for a pipe")
        try:
            yield copy
        except InputError as error:
            raise type(error)(str(error).replace(str(copy), str(path))) from error.__cause__


def binary_suffix(start: bytes) -> str | None:
    """The usual suffix of a file that starts so, unless it is text. A text may well start with "BM" or "GIF"."""
    extension = filetype.guess_extension(start) if start else None
    return f".{extension}" if extension and (0 in start or re.match(rb"%PDF-\d|\{\\rtf\d", start)) else None


def describe_type(suffix: str) -> str:
    return f"{_DESCRIPTIONS[suffix]} ({suffix})" if suffix in _DESCRIPTIONS else f"a {suffix} file"
