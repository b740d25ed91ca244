"""Load a finetuned model with PyTorch, and choose a device for it."""

import shutil
from pathlib import Path
from typing import Any

import torch

from ..jobs.auto_classes import register_auto_classes
from ..jobs.console import without_weight_bars
from ..modeling.checkpoint_files import card_file
from ..modeling.configuration_sift import SiftConfigBase, read_config
from ..modeling.errors import InputError, first_line, loading
from ..modeling.modeling_sift import model_class_for
from ..modeling.prediction_running import Predictor
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.choice import choose_parser
from ..parsers.loading import on_device
from ..ready.checkpoint import as_checkpoint
from ..ready.heads import FOLDER, is_ready


def load_predictor(
    name: str, device: Any, precision: str | None, parser: Any, revision: str | None, hub_options: dict[str, Any]
) -> Predictor:
    model, processor = load_finetuned(name, revision=revision, **hub_options)
    if parser and not model.config.needs_graphs:
        raise InputError(f"the {model.config.sift_variant} variant predicts without graphs, so it takes no parser")
    if parser and not callable(parser):  # a caller's own stays where it is
        parser = on_device(choose_parser(parser, model.parser, **hub_options), device)
    return Predictor(model.to(device), processor, parser or None, precision)


def finetuned_config(name: str, **hub_options: Any) -> SiftConfigBase:
    name = as_checkpoint(name, **hub_options)
    with loading(f"the model {name}"):
        config = read_config(name, **hub_options)
    if not config.is_finetuned:
        raise InputError(f"{name} is not a finetuned SIFT model: make one with `sift-hf train`")
    return config


def load_finetuned(name: str, **hub_options: Any) -> tuple[Any, SemanticGraphProcessor]:
    register_auto_classes()
    name = as_checkpoint(name, **hub_options)
    model_class = model_class_for(finetuned_config(name, **hub_options))
    with loading(f"the model {name}"), without_weight_bars():
        model = model_class.from_pretrained(name, **hub_options)
        return model, SemanticGraphProcessor.from_pretrained(name, **hub_options)


def save_checkpoint(name: str, folder: Any, **hub_options: Any) -> None:
    """A ready model brings its card."""
    for part in load_finetuned(name, **hub_options):
        part.save_pretrained(folder)
    if is_ready(name):
        shutil.copyfile(FOLDER / f"{name}.md", card_file(Path(folder)))


def choose_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # PyTorch asserts that it was built for CUDA
        raise InputError(f"--device {name}: {first_line(error)}") from error
