"""`load_model`. A judge on a CPU runs on ONNX Runtime, and then nothing here imports PyTorch."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from ..modeling.errors import InputError, loading
from ..ready.heads import is_ready
from ..ready.parts import ready_parts
from ..runtime.parts import SETTINGS_FILE, Parts
from ..runtime.predictor import OnnxPredictor
from .classifier import Classifier


def load_model(
    name: str | os.PathLike[str],
    *,
    device: Any = None,
    precision: str | None = None,
    parser: Any = None,
    batch_size: int = 32,
    token: str | bool | None = None,
    revision: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> Classifier:
    """Load "same-meaning" or "supported", or a finetuned model from its folder or Hub id, ready to predict.

    `device` is by default an accelerator, if there is one. `precision` is "auto", "float32", "bfloat16" or "int8".
    `parser`, as `load_parser` takes it, stands in for the one that the model carries.
    """
    name, hub_options = os.fspath(name), {"token": token, "cache_dir": cache_dir}
    if is_ready(name) and revision:
        raise InputError(f"{name} comes with the package, so it takes no revision")
    if device != "cpu" or parser or precision == "auto":
        from ..modeling.cpu_precision import choose_precision
        from .inference import choose_device

        device = choose_device(device)
        precision = choose_precision(precision, device) if precision == "auto" else precision
    suits_runtime = str(device) == "cpu" and not parser and precision in (None, "float32", "int8")
    if suits_runtime and (parts := _runtime_parts(name, precision, hub_options)):
        predictor: Any = OnnxPredictor(parts)
        predictor.config.name_or_path = name
    else:
        from .inference import load_predictor

        predictor = load_predictor(name, device, precision, parser, revision, hub_options)
    return Classifier(predictor, batch_size, partial(_save, name, revision, hub_options))


def as_classifier(model: Any, **options: Any) -> Classifier:
    """What `load_model` gave, or what it takes."""
    if isinstance(model, Classifier):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"the model must be a name, a folder or what load_model gives, not a {type(model).__name__}")
    return load_model(model, **options)


def _runtime_parts(name: str, precision: str | None, hub_options: dict[str, Any]) -> Parts | None:
    folder = Path(name)
    if is_ready(name):
        return ready_parts(name, precision == "int8", **hub_options)
    from ..converting.checkpoints import checkpoint_parts, obstacle, read_config  # these take two seconds to import
    from ..modeling.hub_damage import naming_damage

    with loading(f"the model {name}"), naming_damage(name):
        if (folder / SETTINGS_FILE).is_file():
            parts = Parts.load(folder)
            if precision not in (None, parts.settings["precision"]):
                raise InputError(
                    f"{name} was exported in {parts.settings['precision']}, and runs in no other precision"
                )
            return parts
        if not all((folder / file).is_file() for file in ("config.json", "model.safetensors", "tokenizer.json")):
            return None
        config = read_config(folder)
        is_fit = config.get("sift_variant") == "judge" and config.get("dtype") == "float32" and not obstacle(config)
        return checkpoint_parts(folder, precision == "int8") if is_fit else None


def _save(name: str, revision: str | None, hub_options: dict[str, Any], folder: Any) -> None:
    from .inference import save_checkpoint

    save_checkpoint(name, folder, revision=revision, **hub_options)
