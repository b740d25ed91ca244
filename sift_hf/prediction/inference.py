"""Load a finetuned model's parts, and choose a device for them."""

from typing import Any

import torch

from ..jobs.console import without_weight_bars
from ..modeling.configuration_sift import SiftConfigBase, read_config
from ..modeling.errors import InputError, first_line, loading
from ..modeling.modeling_sift import model_class_for
from ..modeling.processing_sift import SemanticGraphProcessor


def finetuned_config(name: str, **hub_options: Any) -> SiftConfigBase:
    with loading(f"the model {name}"):
        config = read_config(name, **hub_options)
    if not config.is_finetuned:
        raise InputError(f"{name} is not a finetuned SIFT model: make one with `sift-hf train`")
    return config


def load_finetuned(name: str, **hub_options: Any) -> tuple[Any, SemanticGraphProcessor]:
    model_class = model_class_for(finetuned_config(name, **hub_options))
    with loading(f"the model {name}"), without_weight_bars():
        model = model_class.from_pretrained(name, **hub_options)
        return model, SemanticGraphProcessor.from_pretrained(name, **hub_options)


def choose_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # PyTorch asserts that it was built for CUDA
        raise InputError(f"--device {name}: {first_line(error)}") from error
