"""Load a finetuned model for a command."""

from typing import Any

import torch

from .modeling.configuration_sift import SemanticGraphConfig
from .modeling.errors import InputError, first_line
from .modeling.modeling_sift import RobertaForSemanticGraphClassification
from .modeling.processing_sift import SemanticGraphProcessor


def load_finetuned(name: str) -> tuple[Any, SemanticGraphProcessor]:
    try:
        if not SemanticGraphConfig.from_pretrained(name).is_finetuned:
            raise InputError(f"{name} is not a finetuned SIFT model: make one with `sift-hf train`")
        return RobertaForSemanticGraphClassification.from_pretrained(name), SemanticGraphProcessor.from_pretrained(name)
    except OSError as error:
        raise InputError(f"cannot load the model {name}: {first_line(error)}") from error


def choose_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # PyTorch asserts that it was built for CUDA
        raise InputError(f"--device {name}: {first_line(error)}") from error
