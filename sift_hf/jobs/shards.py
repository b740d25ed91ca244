"""Long work in shards, which a launcher's processes share out and a killed job does not do again."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from tqdm.auto import tqdm

from ..launcher import __version__
from ..preprocessing.cache import content_hash, writable_cache_folder
from ..preprocessing.output import write_json, written_whole

_MODEL_SUFFIXES = (".safetensors", ".bin", ".onnx", ".npy")

Compute = Callable[[range], Any]  # gives an array, or else what JSON can hold


class Shards:
    """Kept beside `output`, or without one in the cache. `identity` is all that decides the result."""

    def __init__(self, output: Path | None, identity: Any) -> None:
        key = hashlib.sha256(repr([__version__, identity]).encode(errors="replace")).hexdigest()[:16]
        self.folder = (
            output.parent / f"{output.name}.shards-{key}" if output else writable_cache_folder() / f"shards-{key}"
        )
        is_launched = int(os.environ.get("WORLD_SIZE", 1)) > 1
        self._state = PartialState(cpu=not torch.accelerator.is_available()) if is_launched else None

    @property
    def is_main(self) -> bool:
        return self._state is None or self._state.is_main_process

    def device(self, asked: str | None) -> Any:
        """Under a launcher, each process has an accelerator of its own."""
        return self._state.device if self._state and asked != "cpu" else asked

    def run(self, stage: str, count: int, size: int, compute: Compute) -> Callable[[], Iterator[Any]]:
        """Once every process has done its part, returns a function that reads the shards' results in order."""
        shards = [range(start, min(start + size, count)) for start in range(0, count, size)]
        own = shards[self._state.process_index :: self._state.num_processes] if self._state else shards
        waiting = [rows for rows in own if not self._find(stage, rows)]
        total, left = sum(map(len, own)), sum(map(len, waiting))
        with tqdm(
            desc=stage, total=total, initial=total - left, unit=" rows", delay=3, disable=not self.is_main
        ) as bar:
            for rows in waiting:
                self._write(stage, rows, compute(rows))
                bar.update(len(rows))
        self._wait()
        return lambda: (self._read(stage, rows) for rows in shards)

    def remove(self) -> None:
        """In every process, once the main one has written the result."""
        self._wait()
        if self.is_main:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _wait(self) -> None:
        if self._state:
            self._state.wait_for_everyone()

    def _path(self, stage: str, rows: range, suffix: str) -> Path:
        return self.folder / f"{stage.lower()}-{rows.start}-{rows.stop}{suffix}"

    def _find(self, stage: str, rows: range) -> Path | None:
        return next((path for suffix in (".json", ".npy") if (path := self._path(stage, rows, suffix)).exists()), None)

    def _write(self, stage: str, rows: range, result: Any) -> None:
        if isinstance(result, np.ndarray):
            with written_whole(self._path(stage, rows, ".npy")) as path:
                np.save(path, result)
        else:
            write_json(self._path(stage, rows, ".json"), result, indent=None)

    def _read(self, stage: str, rows: range) -> Any:
        path = self._find(stage, rows) or self._path(stage, rows, ".json")
        return np.load(path) if path.suffix == ".npy" else json.loads(path.read_text(encoding="utf-8"))


def source_identity(name: Any) -> Any:
    """A file by its content, a model's folder by its files' sizes and times, and a name as it is."""
    if name is None or not (path := Path(name)).exists():
        return name
    if path.is_file():
        return content_hash([path])
    return [
        (file.name, file.stat().st_size, file.stat().st_mtime_ns)
        for file in sorted(path.glob("*"))
        if file.suffix in _MODEL_SUFFIXES
    ]
