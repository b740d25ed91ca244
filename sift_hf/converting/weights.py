"""Saved tensors by name, as NumPy arrays."""

from collections.abc import Iterable
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import safe_open

_SCALE = ".int8_scale"  # as in `parser_int8`


class Weights:
    """Reads each tensor when it is asked for. A matrix that is stored as int8 comes as float32."""

    def __init__(self, files: Iterable[str | Path]) -> None:
        opened = [safe_open(file, "np") for file in files]
        self._file_of, self._prefix = {name: file for file in opened for name in file.keys()}, ""  # noqa: SIM118

    def under(self, prefix: str) -> Self:
        part = copy(self)
        part._prefix += prefix
        return part

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._file_of

    def __getitem__(self, name: str) -> np.ndarray:
        array = self._file_of[self._prefix + name].get_tensor(self._prefix + name)
        return array * self[name + _SCALE] if name + _SCALE in self else array


def to_int8(rows: np.ndarray, largest: int = 127) -> tuple[np.ndarray, np.ndarray]:
    """Integers, and a column of scales that gives the rows back."""
    scales = np.abs(rows).max(axis=1, keepdims=True).clip(min=1e-12) / np.float32(largest)
    return np.rint(rows / scales).astype(np.int8), scales
