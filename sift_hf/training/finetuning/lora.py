"""`--lora_rank`: train PEFT's adapters in the encoder, and save models that have them merged in."""

from typing import Any

from torch import nn

from ...preprocessing.extras import import_extra

_ADAPTER = "default"


def import_peft() -> Any:
    return import_extra("peft", "lora", "--lora_rank")


class Lora:
    """Adapts the encoder where it stands, so the model keeps its class and all else in it trains as before."""

    def __init__(self, encoder: nn.Module, rank: int) -> None:
        peft = import_peft()
        linear = [name for name, module in encoder.named_modules() if isinstance(module, nn.Linear)]
        targets = [name for name in linear if not name.startswith("pooler")]
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
        self.adapted = peft.LoraModel(encoder, config, _ADAPTER)
        if (pooler := getattr(encoder, "pooler", None)) is not None:  # it is part of a stock head
            pooler.requires_grad_(True)
        for layer in map(encoder.get_submodule, targets):
            layer.register_state_dict_post_hook(_add_merged_weights)
            layer.register_load_state_dict_pre_hook(_keep_own_base)

    def merge(self) -> None:
        self.adapted.merge_and_unload()


def _add_merged_weights(layer: Any, state: dict[str, Any], prefix: str, _: Any) -> None:
    """So a checkpoint is a model like any other. Its adapters stay beside the merged weights, for resuming."""
    for name in layer.base_layer.state_dict():
        state[prefix + name] = state.pop(f"{prefix}base_layer.{name}")
    state[f"{prefix}weight"] = state[f"{prefix}weight"] + layer.get_delta_weight(_ADAPTER).detach()


def _keep_own_base(layer: Any, state: dict[str, Any], prefix: str, *_: Any) -> None:
    """The weights under the adapters never change, so only the adapters are read back."""
    for name, weight in layer.base_layer.state_dict().items():
        state.pop(prefix + name, None)
        state[f"{prefix}base_layer.{name}"] = weight
