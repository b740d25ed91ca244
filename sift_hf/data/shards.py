"""Long work in shards, which a launcher's processes share out and a killed job does not do again.

Processes meet only through files. Each takes the next shard that nobody has locked, so uneven shards cost no waiting,
equal runs help each other, and there is no barrier that could time out. The system drops a dead process's locks.
"""

import glob
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from .. import __version__
from ..modeling.errors import InputError
from ..preprocessing.cache import writable_cache_folder
from ..preprocessing.output import private_folder, written_whole

_MODEL_SUFFIXES = (".safetensors", ".bin", ".pb", ".onnx", ".npy", ".json")
_DONE = "done"  # the result is written, so the last process to leave removes the folder
_POLL_SECONDS = 0.1

Compute = Callable[[range], Any]  # gives an array, or else what JSON can hold


class Shards:
    """Kept beside `output`, or without one in the cache. `identity` is all that decides the result.

    Work inside a `with`. The shards outlast it only if it was interrupted.
    """

    def __init__(self, output: Path | None, identity: Any) -> None:
        key = hashlib.sha256(repr([__version__, identity]).encode(errors="replace")).hexdigest()[:16]
        self._prefixes = [writable_cache_folder() / "shards-", *([Path(f"{output}.shards-")] if output else [])]
        self.folder = Path(f"{self._prefixes[-1]}{key}")
        self._num_processes = int(os.environ.get("WORLD_SIZE", 1))
        self._rank = int(os.environ.get("RANK", 0)) if self._num_processes > 1 else 0
        self._member = FileLock(self.folder / f"{uuid4().hex}.member")

    def __enter__(self) -> Self:
        private_folder(self.folder)
        self._member.acquire()
        self._left_file(self._rank).unlink(missing_ok=True)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self.is_main:
            # A process that started late would otherwise find nothing, and do it all again.
            while not all(self._left_file(rank).exists() for rank in range(1, self._num_processes)):
                time.sleep(_POLL_SECONDS)
        is_over = (kind is None and self.is_main) or (
            kind is not None and issubclass(kind, (InputError, BrokenPipeError))
        )
        if is_over:
            (self.folder / _DONE).touch()
        self._member.release()
        with suppress(FileNotFoundError):
            self._left_file(self._rank).touch()
        if is_over or (self.folder / _DONE).exists():
            self._remove_unused()

    @property
    def is_main(self) -> bool:
        """Whether this process writes the result."""
        return self._rank == 0

    def run(self, stage: str, count: int, size: int, compute: Compute) -> Callable[[], Iterator[Any]]:
        """Once every shard is done, returns a function that reads their results in order."""
        shards = [range(start, min(start + size, count)) for start in range(0, count, size)]
        waiting = [rows for rows in shards if not self._find(stage, rows)]
        done = count - sum(map(len, waiting))
        with tqdm(desc=stage, total=count, initial=done, unit=" rows", delay=3, disable=not self.is_main) as bar:
            for blocking in (False, True):  # first what is free, then what others may not have finished
                taken, waiting = waiting, []
                for rows in taken:
                    try:
                        with FileLock(self._path(stage, rows, ".lock"), blocking=blocking):
                            if not self._find(stage, rows):
                                self._write(stage, rows, compute(rows))
                        bar.update(len(rows))
                    except Timeout:
                        waiting.append(rows)
        return lambda: (self._read(stage, rows, compute) for rows in shards)

    def _left_file(self, rank: int) -> Path:
        """A launch is told from another by its port."""
        return self.folder / f"{os.environ.get('MASTER_PORT', '')}-{rank}.left"

    def _remove_unused(self) -> None:
        """This job's shards, and those that an interrupted one left in the same places."""
        for prefix in self._prefixes:
            for folder in prefix.parent.glob(glob.escape(prefix.name) + "[0-9a-f]" * 16):
                with suppress(OSError):  # a `Timeout` is one: that folder is in use
                    for member in folder.glob("*.member"):
                        with FileLock(member, blocking=False):
                            pass
                    shutil.rmtree(folder)

    def _path(self, stage: str, rows: range, suffix: str) -> Path:
        return self.folder / f"{stage.lower()}-{rows.start}-{rows.stop}{suffix}"

    def _find(self, stage: str, rows: range) -> Path | None:
        return next((path for suffix in (".json", ".npy") if (path := self._path(stage, rows, suffix)).exists()), None)

    def _write(self, stage: str, rows: range, result: Any) -> None:
        is_array = isinstance(result, np.ndarray)
        with written_whole(self._path(stage, rows, ".npy" if is_array else ".json"), private=True) as path:
            if is_array:
                np.save(path, result)
            else:
                path.write_text(json.dumps(result), encoding="utf-8")

    def _read(self, stage: str, rows: range, compute: Compute) -> Any:
        path = self._find(stage, rows) or self._path(stage, rows, ".json")
        try:
            return np.load(path) if path.suffix == ".npy" else json.loads(path.read_text(encoding="utf-8"))
        except (OSError, EOFError, ValueError):  # a power cut has left it short, or someone has removed it
            return compute(rows)


def source_identity(name: str) -> Any:
    """A file or a model's folder by sizes and times, and a name as it is."""
    if not (path := Path(name)).exists():
        return name
    files = [file for file in sorted(path.glob("*")) if file.suffix in _MODEL_SUFFIXES] if path.is_dir() else [path]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
