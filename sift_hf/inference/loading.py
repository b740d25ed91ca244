"""`load_model`. A judge or a verifier on a CPU runs on ONNX Runtime, and then nothing here imports PyTorch."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from tqdm.auto import tqdm

from ..modeling.checkpoint_damage import naming_damage
from ..modeling.errors import InputError, loading
from ..modeling.graph import Parser
from ..modeling.prediction import Prediction
from .classifier import Classifier
from .language import any_foreign
from .onnx.bundle import SETTINGS_FILE, OnnxBundle
from .onnx.predictor import OnnxPredictor
from .onnx.weights import StoredModel
from .predictor import Predictor
from .ready import is_ready, ready_bundle

if TYPE_CHECKING:
    import torch

Device: TypeAlias = "str | int | torch.device | None"
Model: TypeAlias = str | os.PathLike[str] | Classifier  # what `load_model` takes or gives
_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and any under WSL
_SECONDS_WITHOUT_BAR = 3


def load_model(
    name: str | os.PathLike[str],
    *,
    device: Device = None,
    precision: str | None = None,
    parser: Parser | str | Sequence[str] | None = None,
    batch_size: int = 32,
    token: str | bool | None = None,
    revision: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> Classifier:
    """Load a model, ready to predict from raw text.

    Args:
        name: "grounded", "same-meaning", "same-question" or "supported", a saved model's folder, or a Hub id.
        device: By default an accelerator, if there is one.
        precision: "auto", "float32", "bfloat16" or "int8". By default the checkpoint's.
        parser: As `load_parser` takes it. It stands in for the one that the model carries.
        batch_size: The examples that the model takes at once.
        token, revision, cache_dir: For the Hub, as in transformers.

    Returns:
        A `Classifier`, with `predict`, `predict_proba` and `explain`.
    """
    name, hub_options, device = os.fspath(name), {"token": token, "cache_dir": cache_dir}, choose_device(device)
    if is_ready(name) and revision:
        raise InputError(f"{name} comes with the package, so it takes no revision")
    if precision == "auto":
        precision = _best_precision(device)
    suits_onnx = device == "cpu" and not parser and precision in (None, "float32", "int8")
    predictor: Predictor
    if suits_onnx and (bundle := _onnx_bundle(name, precision, hub_options)):
        predictor = OnnxPredictor(bundle)
        predictor.config.name_or_path = name
    else:
        from .checkpoints import load_predictor

        predictor = load_predictor(name, device, precision, parser, revision, hub_options)
    save = partial(_save, name, revision, hub_options)
    return Classifier(predictor, batch_size, save=save, is_foreign=any_foreign, progress=_progress)


def as_classifier(model: Model, **options: Any) -> Classifier:
    if isinstance(model, Classifier):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"the model must be a name, a folder or what load_model gives, not a {type(model).__name__}")
    return load_model(model, **options)


def choose_device(asked: Device) -> str:
    """PyTorch takes seconds to import, so it is asked only if this machine may have an accelerator."""
    if str(asked) == "cpu" or (asked is None and not _may_have_accelerator()):
        return "cpu"
    from .checkpoints import torch_device

    return str(torch_device(asked))


def device_of_process(asked: str | None) -> str:
    """Under a launcher, each process has an accelerator of its own."""
    device = choose_device(asked)
    if device == "cpu" or int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return device
    import torch

    return f"{torch.device(device).type}:{int(os.environ.get('LOCAL_RANK', 0)) % torch.accelerator.device_count()}"


def _may_have_accelerator() -> bool:
    if sys.modules.get("torch"):
        return True
    if not find_spec("torch") or (build := metadata.version("torch")).endswith("+cpu"):
        return False
    is_apple = (sys.platform, platform.machine()) == ("darwin", "arm64")
    has_gpu = any(Path(path).exists() for path in _GPU_DEVICES) or (os.name == "nt" and shutil.which("nvidia-smi"))
    return is_apple or build.endswith("+xpu") or bool(has_gpu and os.environ.get("CUDA_VISIBLE_DEVICES") != "")


def _best_precision(device: str) -> str:
    if not find_spec("torch"):  # only PyTorch runs bfloat16
        return "float32"
    from ..modeling.cpu_precision import choose_precision
    from .checkpoints import torch_device

    return choose_precision("auto", torch_device(device))


def _onnx_bundle(name: str, precision: str | None, hub_options: dict[str, Any]) -> OnnxBundle | None:
    folder = Path(name)
    if is_ready(name):
        return ready_bundle(name, precision == "int8", **hub_options)
    with loading(f"the model {name}"), naming_damage(name):
        if (folder / SETTINGS_FILE).is_file():
            bundle = OnnxBundle.load(folder)
            if precision not in (None, bundle.settings["precision"]):
                raise InputError(
                    f"{name} was exported in {bundle.settings['precision']}, and runs in no other precision"
                )
            return bundle
        if not all((folder / file).is_file() for file in ("config.json", "model.safetensors", "tokenizer.json")):
            return None
        model = StoredModel.read(folder).migrated()
        if model.config.get("sift_variant") not in ("judge", "verifier") or model.config.get("dtype") != "float32":
            return None
        from .onnx.build import model_bundle, why_not_convertible  # onnx takes a second to import

        return None if why_not_convertible(model.config) else model_bundle(model, precision == "int8")


def _progress(predictions: Iterator[Prediction], count: int) -> Iterator[Prediction]:
    return iter(tqdm(predictions, "Predicting", count, unit=" rows", delay=_SECONDS_WITHOUT_BAR))


def _save(name: str, revision: str | None, hub_options: dict[str, Any], folder: str | os.PathLike[str]) -> None:
    from .checkpoints import save_checkpoint

    save_checkpoint(name, folder, revision=revision, **hub_options)
