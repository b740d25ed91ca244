"""Write a file whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from ..modeling.errors import InputError


def refuse_existing(path: Path | None, overwrite: bool) -> None:
    """For a command's --output and --overwrite."""
    if path is not None and path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another --output, or pass --overwrite.")


def refuse_unless_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a path to write to. What is written there replaces `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(mkdtemp(prefix="_partial-", dir=path.parent))
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, indent=indent) + "\n")
