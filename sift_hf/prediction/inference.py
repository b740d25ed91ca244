"""Load a finetuned model with PyTorch, and choose a device for it."""

from pathlib import Path
from typing import Any

import torch

from ..jobs.auto_classes import register_auto_classes
from ..jobs.console import without_weight_bars
from ..modeling.checkpoint_files import card_file, is_our_card
from ..modeling.configuration_sift import SiftConfigBase, read_config
from ..modeling.errors import InputError, first_line, loading
from ..modeling.modeling_sift import model_class_for
from ..modeling.prediction_running import Predictor
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.choice import choose_parser
from ..parsers.loading import on_device
from ..preprocessing.output import write_text
from ..ready.checkpoint import as_checkpoint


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
    """With its card, or a new one if it has none."""
    model, processor = load_finetuned(name, **hub_options)
    for part in (model, processor):
        part.save_pretrained(folder)
    saved = card_file(Path(as_checkpoint(name, **hub_options)))
    card = saved.read_text(encoding="utf-8") if is_our_card(saved) else str(model.card(Path(folder).name))
    write_text(card_file(Path(folder)), card)


def choose_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # PyTorch asserts that it was built for CUDA
        raise InputError(f"--device {name}: {first_line(error)}") from error
