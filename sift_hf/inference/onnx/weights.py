"""A saved model without PyTorch: its config, its tokenizer, and its tensors by name as NumPy arrays."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors import safe_open

from ...modeling.migration import CHECKPOINT_FORMAT
from ...modeling.quantization import SCALE


class Weights(Mapping[str, np.ndarray]):
    """Reads each tensor when it is asked for. A matrix that is stored as int8 comes as float32."""

    def __init__(self, readers: Mapping[str, Callable[[], np.ndarray]]) -> None:
        self.readers = readers

    @classmethod
    def of_files(cls, files: Iterable[str | Path], prefix: str = "") -> Self:
        opened = [safe_open(file, "np") for file in files]
        return cls({prefix + name: partial(file.get_tensor, name) for file in opened for name in file.keys()})  # noqa: SIM118

    def under(self, prefix: str) -> "Weights":
        return Weights(
            {name.removeprefix(prefix): read for name, read in self.readers.items() if name.startswith(prefix)}
        )

    def __getitem__(self, name: str) -> np.ndarray:
        array = self.readers[name]()
        return array * self[name + SCALE] if name + SCALE in self else array

    def __contains__(self, name: object) -> bool:
        return name in self.readers

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.readers if not name.endswith(SCALE))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class StoredModel(NamedTuple):
    config: dict[str, Any]
    weights: Weights
    tokenizer: str  # as JSON

    @classmethod
    def read(cls, folder: Path) -> Self:
        config, tokenizer = ((folder / f"{name}.json").read_text(encoding="utf-8") for name in ("config", "tokenizer"))
        json.loads(tokenizer)  # so that no damaged one is cached
        return cls(json.loads(config), Weights.of_files(folder.glob("model*.safetensors")), tokenizer)

    def migrated(self) -> Self:
        """For a checkpoint of ours."""
        return self._replace(config=self.config | CHECKPOINT_FORMAT.missing_fields(self.config))
