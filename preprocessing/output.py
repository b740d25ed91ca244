"""Write a file whole or not at all."""

import json
import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..modeling.checkpoint_swap import WORK_FOLDER, follow_umask
from ..modeling.errors import InputError

RESULTS_FORMAT_VERSION = 1  # of every JSON file of results
_SCRATCH = "_partial-"


def refuse_existing(path: Path | None, overwrite: bool) -> None:
    """For a command's --output and --overwrite."""
    if path is not None and path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another --output, or pass --overwrite.")


def refuse_losses(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """What no --overwrite allows: to replace an input, another output, a folder or a workbook's other sheets."""
    taken = {Path(path): "an input" for path in inputs if path and os.path.exists(path)}  # noqa: PTH110  # a text is no name
    for output in filter(None, outputs):
        for path, role in taken.items():
            if output.resolve() == path.resolve() or (output.exists() and path.exists() and output.samefile(path)):
                raise InputError(f"{output} is {role} too, which would be lost. Choose another name.")
        if output.is_dir():
            raise InputError(f"{output} is a folder. Choose another name.")
        if output.suffix.lower() == ".xlsx" and _count_sheets(output) > 1:
            raise InputError(f"{output} has several sheets, and writing it would lose them. Choose another name.")
        taken[output] = "another output"


def _count_sheets(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return 0
    with zipfile.ZipFile(path) as workbook:
        return sum(bool(re.fullmatch(r"xl/\w+sheets/[^/]+\.xml", name)) for name in workbook.namelist())


def private_folder(path: Path) -> Path:
    """For copies of users' texts. One that cannot be made is left for its first reader or writer to find."""
    with suppress(OSError):
        path.mkdir(0o700, parents=True, exist_ok=True)
        path.chmod(path.stat().st_mode & 0o700)
    return path


def refuse_unless_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another.")


def names_in(folder: Path) -> set[str]:
    """Without what a write that was cut off has left. Empty if there is no such folder."""
    return {path.name for path in folder.glob("*") if not path.name.startswith((_SCRATCH, WORK_FOLDER))}


@contextmanager
def written_whole(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to. What is written there replaces `path` only once it is complete."""
    scratch = path.parent / f"{_SCRATCH}{uuid4().hex[:12]}"
    scratch.mkdir(0o700 if private else 0o777, parents=True)
    try:
        yield scratch / path.name
        follow_umask(scratch)
        if path.is_dir() and (scratch / path.name).is_dir():
            path.rmdir()  # Windows replaces no folder, not even an empty one
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, indent=indent) + "\n")
