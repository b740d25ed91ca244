"""Load a finetuned model, or a ready one as a checkpoint, with PyTorch."""

import inspect
import os
import shutil
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from ..console import without_weight_bars
from ..hub.auto_classes import register_auto_classes
from ..hub.cards import default_card
from ..modeling.checkpoint_files import CARD, card_file, is_our_card
from ..modeling.configuration_sift import SemanticGraphAnyEncoderConfig, SiftConfigBase, read_config
from ..modeling.errors import InputError, first_line, loading
from ..modeling.modeling_sift import SemanticGraphForSequenceClassification, model_class_for
from ..modeling.prediction_torch import TorchPredictor
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.loading import choose_parser, on_device
from ..preprocessing.cache import content_hash, writable_cache_folder
from ..preprocessing.output import write_text, written_whole
from .onnx.weights import StoredModel
from .ready import FOLDER, is_ready, ready_model


def load_predictor(
    name: str, device: str, precision: str | None, parser: Any, revision: str | None, hub_options: dict[str, Any]
) -> TorchPredictor:
    model, processor = load_finetuned(name, revision=revision, **hub_options)
    if parser and not model.config.needs_graphs:
        raise InputError(f"the {model.config.sift_variant} variant predicts without graphs, so it takes no parser")
    if parser and not callable(parser):  # a caller's own stays where it is
        parser = on_device(choose_parser(parser, model.parser, **hub_options), device)
    return TorchPredictor(model.to(device), processor, parser or None, precision)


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


def save_checkpoint(name: str, folder: str | os.PathLike[str], **hub_options: Any) -> None:
    """With its card, or a new one if it has none."""
    model, processor = load_finetuned(name, **hub_options)
    for part in (model, processor):
        part.save_pretrained(folder)
    saved = card_file(Path(as_checkpoint(name, **hub_options)))
    card = (
        saved.read_text(encoding="utf-8") if is_our_card(saved) else str(default_card(model.config, Path(folder).name))
    )
    write_text(card_file(Path(folder)), card)


def torch_device(name: str | int | torch.device | None) -> torch.device:
    try:
        return torch.empty(0, device=name or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # PyTorch asserts that it was built for CUDA
        raise InputError(f"--device {name}: {first_line(error)}") from error


def as_checkpoint(name: str, **hub_options: Any) -> str:
    """A ready model's folder in the cache, which is written on first use. Any other name comes back as it is."""
    if not is_ready(name):
        return name
    code = sorted(Path(inspect.getfile(SemanticGraphProcessor)).parent.glob("*.py"))
    key = content_hash([*sorted(FOLDER.glob(f"{name}.*")), Path(inspect.getfile(ready_model)), *code])
    folder = writable_cache_folder() / "ready" / key / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "config.json").exists():
            stored = ready_model(name, **{key: hub_options.get(key) for key in ("token", "cache_dir")})
            with written_whole(folder) as new, without_weight_bars(), torch.random.fork_rng(devices=[]):
                _write(stored, new)
                shutil.copyfile(FOLDER / f"{name}.md", new / CARD)
    return str(folder)


def is_ready_checkpoint(folder: Path) -> bool:
    return folder.parent.parent == writable_cache_folder() / "ready"


def _write(stored: StoredModel, folder: Path) -> None:
    config = SemanticGraphAnyEncoderConfig(**stored.config)
    tensors = {name: torch.from_numpy(array) for name, array in stored.weights.items()}
    model = SemanticGraphForSequenceClassification.from_pretrained(None, config=config, state_dict=tensors)
    model.save_pretrained(folder)
    # As published. DeBERTa's own class would put another normaliser in it.
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(stored.tokenizer), pad_token="[PAD]")
    SemanticGraphProcessor.from_config(model.config, tokenizer).save_pretrained(folder)
