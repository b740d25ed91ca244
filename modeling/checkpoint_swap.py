"""Replace several files of a folder as one, and leave its other files alone.

The new files are written apart. One rename then commits the swap: all old files move out, and only then do the new ones
move in, so the two never stand together. If the process dies after the commit, `finish_swap` does the rest.
"""

import json
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

WORK_FOLDER = "__saving"  # `datasets` and the Trainer's pushes pass over such a name
_LOCK, _PLAN, _OLD = "lock", "plan.json", "old"
_WRITING, _COMMITTED, _MOVING_IN = "writing", "committed", "moving-in"  # the new files' folder, in turn


@contextmanager
def swapping(folder: Path, plan: Callable[[Path], list[str]]) -> Iterator[Path]:
    """Yield an empty folder to write to. `plan` gets it afterwards, and names what is in it and what else must go.

    Old files move out in the plan's order, and new ones move in in the opposite order.
    """
    with _locked(folder) as work:
        _finish(work)
        new = work / _WRITING
        try:
            new.mkdir()
            yield new
            follow_umask(new)
            names = plan(new)
            (work / _PLAN).write_text(json.dumps(names), encoding="utf-8")
            if any((folder / name).exists() for name in names):
                _flush(work / _PLAN, *new.rglob("*"))
            new.rename(work / _COMMITTED)
        finally:
            _finish(work)


def finish_swap(folder: Path) -> None:
    """Before reading a folder. It waits for a swap that is under way."""
    if any((folder / WORK_FOLDER / stage).exists() for stage in (_COMMITTED, _MOVING_IN)):
        with _locked(folder) as work:
            _finish(work)


def follow_umask(folder: Path) -> None:
    """Give all in a newly made folder the access that it got itself. safetensors writes for the owner alone."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    for path in folder.rglob("*"):
        if not path.is_symlink():
            with suppress(PermissionError):  # a file system without modes
                path.chmod(mode if path.is_dir() else mode & 0o666)


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    work = folder / WORK_FOLDER
    work.mkdir(parents=True, exist_ok=True)
    if any(path.is_symlink() for path in (work, *work.iterdir())):
        raise OSError(f"{work} was not left by a save: remove it")
    try:
        with FileLock(work / _LOCK):
            yield work
    finally:
        with suppress(OSError):  # another process has begun, or this one has not finished
            (work / _LOCK).unlink(missing_ok=True)
            work.rmdir()


def _finish(work: Path) -> None:
    """Complete a swap that was committed, and drop one that was not. Any step can be cut off and taken again."""
    folder = work.parent
    if (work / _COMMITTED).exists():
        (work / _OLD).mkdir(exist_ok=True)
        for name in _planned(work, folder):
            (folder / name).rename(work / _OLD / name)
        (work / _COMMITTED).rename(work / _MOVING_IN)
    if (work / _MOVING_IN).exists():
        for name in reversed(_planned(work, work / _MOVING_IN)):
            (work / _MOVING_IN / name).replace(folder / name)
        (work / _MOVING_IN).rmdir()
    for name in (_WRITING, _OLD):
        shutil.rmtree(work / name, ignore_errors=True)
    (work / _PLAN).unlink(missing_ok=True)


def _planned(work: Path, folder: Path) -> list[str]:
    present = {path.name for path in folder.iterdir()}
    return [name for name in json.loads((work / _PLAN).read_bytes()) if name in present]


def _flush(*paths: Path) -> None:
    """So that a power cut cannot take the new files once the old ones are gone."""
    for path in filter(Path.is_file, paths):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
