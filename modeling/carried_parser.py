"""A parser inside a classifier: saved and moved with it, but never trained or cast."""

import copy
from collections.abc import Callable
from typing import Any, Self

import torch

from .configuration_parser import BiaffineParserConfig
from .errors import InputError
from .modeling_parser import BiaffineParser


class CarriedParser(BiaffineParser):
    @classmethod
    def from_config_dict(cls, values: dict[str, Any]) -> Self:
        return cls(BiaffineParserConfig(**copy.deepcopy(values))).train(False)

    @classmethod
    def copy_of(cls, parser: Any) -> Self:
        # Not isinstance: a parser that came as remote code is of another, equal class.
        if getattr(getattr(parser, "config", None), "model_type", None) != BiaffineParserConfig.model_type:
            raise InputError(f"only a biaffine parser can be saved with a model, not a {type(parser).__name__}")
        with torch.random.fork_rng(devices=[]):  # carrying a parser must not change a seeded run
            carried = cls.from_config_dict(parser.config.to_dict())
        carried.load_state_dict(parser.state_dict())
        return carried

    def train(self, mode: bool = True) -> Self:
        # `from_pretrained` unfreezes what it loads and then calls this.
        super().train(False)
        return self.requires_grad_(False)

    def _apply(self, fn: Callable[[torch.Tensor], torch.Tensor], recurse: bool = True) -> Self:
        def move_only(tensor: torch.Tensor) -> torch.Tensor:
            changed = fn(tensor)
            return changed if changed.dtype == tensor.dtype else tensor.to(changed.device)

        return super()._apply(move_only, recurse)
