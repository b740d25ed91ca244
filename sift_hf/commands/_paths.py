"""Tell an argument that names a file from one that is a text."""

import os
import re
from pathlib import Path

from ..modeling.errors import InputError
from ..preprocessing.file_types import BINARY_SUFFIXES, is_pipe

LITERAL_HELP = "An argument that names no file is a text, even if it looks like a path."
_TEXT_SUFFIXES = ".txt .text .md .markdown .rst .tex .html .htm .xhtml .xml .json .jsonl .yaml .yml .csv .tsv .log"
_SUFFIXES = (*_TEXT_SUFFIXES.split(), ".parquet", ".gz", *BINARY_SUFFIXES)
_STARTS_AS_PATH = re.compile(r"(?:\.{0,2}|~|[A-Za-z]:)[/\\]\S")
_ENDS_IN_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,9}$")
_FRACTION = re.compile(r"(?i)[^a-z]*|n/a\.?")  # or a date


def text_or_file(argument: str, is_literal: bool) -> str | Path:
    """A pipe, "-" and git's /dev/null count as files. What looks like a path and is not there is an error."""
    # Unlike `Path`'s methods, these take a text that is too long for a name.
    if os.path.isdir(argument) and argument.strip("./"):  # noqa: PTH112
        raise InputError(f"{argument} is a folder: give a file, or a text")
    if argument == "-" or (os.path.lexists(argument) and not os.path.isdir(argument)):  # noqa: PTH112
        return Path(argument)
    if _looks_like_path(argument) and not is_literal:
        raise InputError(f"{argument}: there is no such file. If it is a text, give --literal")
    return argument


def texts_or_files(arguments: list[str], is_literal: bool) -> list[str | Path]:
    given = [text_or_file(argument, is_literal) for argument in arguments]
    refuse_one_pipe_twice([path for path in given if isinstance(path, Path)])
    return given


def refuse_one_pipe_twice(paths: list[Path]) -> None:
    pipes = [Path("/dev/stdin" if str(path) == "-" else path).resolve() for path in paths if is_pipe(path)]
    if len(set(pipes)) < len(pipes):
        raise InputError("a pipe can be read only once, and one is given twice")


def _looks_like_path(argument: str) -> bool:
    name = argument.strip()
    if not name or "\n" in name:
        return False
    if name.lower().endswith(_SUFFIXES):
        return True
    folder, slash, _ = name.replace("\\", "/").partition("/")
    if len(name.split()) == 1:
        return bool(_ENDS_IN_SUFFIX.search(name) or (slash and not _FRACTION.fullmatch(name)))
    is_rooted = bool(_STARTS_AS_PATH.match(name)) or (bool(slash) and os.path.isdir(folder))  # noqa: PTH112
    return is_rooted and not name.endswith((".", "!", "?"))
