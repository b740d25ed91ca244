"""Save a model as ONNX, beside all that takes raw text to its inputs."""

import ast
import inspect
import shutil
from collections.abc import Sequence
from importlib.util import find_spec, resolve_name
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...modeling.checkpoint_files import HANDLER
from ...modeling.endpoint import EndpointHandler
from ...modeling.errors import InputError
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification
from ...modeling.prediction import REGRESSION, Example, probabilities, problem_type_of
from ...modeling.prediction_torch import TorchPredictor
from ...modeling.processing_sift import SemanticGraphProcessor
from ...preprocessing.output import refuse_unless_empty, written_whole
from ..checkpoints import load_finetuned
from ..export_cards import GRAPH_USE, RUNTIME_USE, write_licences, write_onnx_card
from .build import model_bundle, why_not_convertible
from .bundle import OnnxBundle
from .export_torch import write_whole_model
from .predictor import OnnxPredictor
from .weights import StoredModel

_RUNTIME_TOLERANCE, _INT8_TOLERANCE = 1e-3, 0.05

PACKAGE = "sift_runtime"  # the Inference Endpoints toolkit downloads no file with "onnx" in its path
_ENTRIES = ("sift_hf.inference.classifier", "sift_hf.inference.onnx.predictor")
_FILES = {
    f"{PACKAGE}/__init__.py": '''\
"""Runs the model in the folder above, with only onnxruntime, tokenizers and numpy."""

import os
from pathlib import Path

from .inference.classifier import Classifier
from .inference.runtime.bundle import OnnxBundle
from .inference.runtime.predictor import OnnxPredictor

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def load(folder=Path(__file__).parents[1]):
    return Classifier(OnnxPredictor(OnnxBundle.load(Path(folder))))
''',
    "sift_onnx.py": f"from {PACKAGE} import load\n",
    "requirements.txt": "numpy\nonnxruntime>=1.22\ntokenizers<1\n",
}
# Each is paired with the next. Close pairs get middling probabilities, which show an error best.
_SAMPLE = (
    "The judge thanked the pilot who landed 2 planes.",
    "The pilot who landed two planes was thanked by the judge.",
    "The pilot was thanked.",
    "Someone praised the pilot.",
    "",
    "Dogs bark. Cats don't.",
    "Dogs often bark, and cats do not.",
    "Dogs bark a lot, unlike most cats.",
)


def export_onnx(name: str, output: Path, in_int8: bool = False) -> float:
    """Returns the largest difference between ONNX Runtime's answers and the model's, on a sample."""
    refuse_unless_empty(output)
    model, processor = load_finetuned(name)
    config, differences = model.float().config, []
    lacks_parser = config.needs_graphs and not config.parser_config
    cause = "it carries no parser" if lacks_parser else why_not_convertible(config.to_dict())
    cause = "it is no judge, matcher or verifier" if config.has_encoder and not config.is_verifier else cause
    if cause and (config.is_judge or in_int8):
        raise InputError(f"{name} cannot be exported {'in int8' if in_int8 else 'to ONNX'}: {cause}")
    with written_whole(output.resolve()) as folder:
        folder.mkdir()
        if not cause:
            differences.append(_write_runtime(model, processor, folder, in_int8))
            if not differences[0] <= (_INT8_TOLERANCE if in_int8 else _RUNTIME_TOLERANCE):
                raise InputError(
                    f"as ONNX, {name} gives answers that differ by {differences[0]:.2g}, so it is not saved"
                )
        if cause or config.variant_spec.has_matcher:
            differences.append(write_whole_model(name, model, processor, folder))
        write_onnx_card(name, config, folder, GRAPH_USE if cause else RUNTIME_USE)
        write_licences(folder)
    return max(differences)


def _write_runtime(
    model: SemanticGraphForSequenceClassification, processor: SemanticGraphProcessor, folder: Path, in_int8: bool
) -> float:
    """Returns how far its probabilities, or scores, are from the model's on a sample."""
    with TemporaryDirectory() as saved:
        model.save_pretrained(saved)
        processor.save_pretrained(saved)
        model_bundle(StoredModel.read(Path(saved)), in_int8).save(folder)
    for module in _needed_by(_ENTRIES):
        target = folder.joinpath(PACKAGE, *module.replace(".onnx.", ".runtime.").split(".")[1:]).with_suffix(".py")
        target.parent.mkdir(parents=True, exist_ok=True)
        (target.parent / "__init__.py").touch()
        shutil.copyfile(_file_of(module), target)
    shutil.copyfile(inspect.getfile(EndpointHandler), folder / HANDLER)
    for name, content in _FILES.items():
        (folder / name).write_text(content, encoding="utf-8")
    examples = [
        Example(texts[: model.config.num_texts], [None] * model.config.num_texts)
        for texts in zip(_SAMPLE, _SAMPLE[1:] + _SAMPLE[:1], strict=True)
    ]
    answers = [
        np.array([one.logits for one in run(examples)])
        for run in (TorchPredictor(model, processor), OnnxPredictor(OnnxBundle.load(folder)))
    ]
    if (problem_type := problem_type_of(model.config)) != REGRESSION:
        answers = [probabilities(logits, problem_type) for logits in answers]
    return float(np.abs(answers[0] - answers[1]).max() / max(1, np.abs(answers[0]).max()))


def _needed_by(entries: Sequence[str]) -> list[str]:
    """What a function imports for itself is for models that need PyTorch."""
    modules = list(entries)
    for module in modules:
        for node in ast.parse(_file_of(module).read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.level:
                imported = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                modules += [imported] * (imported not in modules)
    return modules


def _file_of(module: str) -> Path:
    spec = find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)
