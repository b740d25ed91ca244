"""Write a file whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..modeling.checkpoint_swap import WORK_FOLDER, follow_umask
from ..modeling.errors import InputError

_SCRATCH = "_partial-"


def refuse_existing(path: Path | None, overwrite: bool) -> None:
    """For a command's --output and --overwrite."""
    if path is not None and path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another --output, or pass --overwrite.")


def refuse_unless_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another.")


def names_in(folder: Path) -> set[str]:
    """Without what a write that was cut off has left. Empty if there is no such folder."""
    return {path.name for path in folder.glob("*") if not path.name.startswith((_SCRATCH, WORK_FOLDER))}


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a path to write to. What is written there replaces `path` only once it is complete."""
    scratch = path.parent / f"{_SCRATCH}{uuid4().hex[:12]}"
    scratch.mkdir(parents=True)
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
