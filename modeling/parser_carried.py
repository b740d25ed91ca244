"""A parser inside a classifier: saved and moved with it, but never trained or cast."""

import copy
import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from transformers.initialization import no_init_weights
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME, cached_file

from .checkpoint_damage import naming_damage
from .configuration_parser import BiaffineParserConfig
from .configuration_sift import SiftConfigBase
from .errors import InputError
from .modeling_parser import BiaffineParser, expand, shrink
from .quantization import SCALE

_PREFIX = "parser."
_SAVED_ALONE = "parser.safetensors"  # beside a model that was exported to ONNX


class CarriedParser(BiaffineParser):
    @classmethod
    def from_config_dict(cls, values: dict[str, Any]) -> Self:
        return cls(BiaffineParserConfig(**copy.deepcopy(values))).train(False)

    @classmethod
    def copy_of(cls, parser: Any) -> Self:
        # Not isinstance: a parser that came as remote code is of another, equal class.
        if getattr(getattr(parser, "config", None), "model_type", None) != BiaffineParserConfig.model_type:
            raise InputError(f"only a biaffine parser can be saved with a model, not a {type(parser).__name__}")
        with torch.random.fork_rng(devices=[]), no_init_weights():  # carrying a parser must not change a seeded run
            carried = cls.from_config_dict(parser.config.to_dict())
        carried.load_state_dict(parser.state_dict())
        return carried

    @classmethod
    def of_checkpoint(cls, name: str, config: SiftConfigBase, **hub_options: Any) -> Self | None:
        """The parser in a classifier's checkpoint, without its other weights. `config` is the classifier's."""
        if not (config.parser_config and config.is_finetuned and name):
            return None
        stored = read_stored(name, _PREFIX, None, hub_options)
        if not stored:  # the parser was set after loading
            return None
        return cls.from_stored(BiaffineParserConfig(**copy.deepcopy(config.parser_config)), stored)

    def restore_from(self, name: str, variant: str | None, hub_options: dict[str, Any]) -> None:
        """After a classifier's `from_pretrained`, which casts int8 matrices and knows nothing of their scales."""
        stored = read_stored(name, _PREFIX, variant, hub_options)
        if any(key.endswith(SCALE) for key in stored):
            self.load_state_dict(stored)

    def save_alone(self, folder: Path) -> None:
        """For `of_checkpoint`, in a folder without the classifier's weights."""
        save_file(with_small_parser(self.state_dict(prefix=_PREFIX)), folder / _SAVED_ALONE)

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], *args: Any) -> None:
        """A Trainer resumes this way. PyTorch hands a module its own weights only, in a copy that it may change."""
        expanded = expand(state_dict)
        state_dict.clear()
        state_dict.update(expanded)
        super()._load_from_state_dict(state_dict, *args)

    def train(self, mode: bool = True) -> Self:
        # `from_pretrained` unfreezes what it loads and then calls this.
        super().train(False)
        return self.requires_grad_(False)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        def move_only(tensor: Tensor) -> Tensor:
            changed = fn(tensor)
            return changed if changed.dtype == tensor.dtype else tensor.to(changed.device)

        return super()._apply(move_only, recurse)


def with_small_parser(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A classifier's weights, with those of its parser as int8 if that is how the parser was stored."""
    return {**weights, **shrink({key: weights[key] for key in weights if key.startswith(_PREFIX)}, lossless=True)}


def read_stored(name: str, prefix: str, variant: str | None, hub_options: dict[str, Any]) -> dict[str, Tensor]:
    """The tensors in a classifier's checkpoint whose names start so, under the rest of their names."""
    find = partial(cached_file, name, **hub_options)
    look_for = partial(find, _raise_exceptions_for_missing_entries=False)
    whole, index = (_with_variant(file, variant) for file in (SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_INDEX_NAME))
    if look_for(whole):
        files = {whole}
    elif index_path := look_for(index):
        shards = json.loads(Path(index_path).read_text(encoding="utf-8"))["weight_map"]
        files = {file for key, file in shards.items() if key.startswith(prefix)}
    else:
        files = {_SAVED_ALONE if look_for(_SAVED_ALONE) else whole}
    tensors = {}
    for file in files:
        with naming_damage(name, **hub_options), safe_open(find(file), "pt") as stored:
            keys = [key for key in stored.keys() if key.startswith(prefix)]  # noqa: SIM118
            tensors.update({key.removeprefix(prefix): stored.get_tensor(key) for key in keys})
    return tensors


def _with_variant(file: str, variant: str | None) -> str:
    """As transformers names it: model.fp16.safetensors."""
    stem, _, suffix = file.rpartition(".")
    return f"{stem}.{variant}.{suffix}" if variant else file
