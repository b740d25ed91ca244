"""Write a folder that serves a judge or a matcher from raw text, without PyTorch."""

import ast
import shutil
from importlib.util import find_spec, resolve_name
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..converting.checkpoints import checkpoint_parts
from ..modeling.prediction_examples import Example
from ..modeling.prediction_labels import REGRESSION, probabilities, problem_type_of
from ..modeling.prediction_running import Predictor
from ..runtime.model import OnnxModel

PACKAGE = "sift_runtime"  # the Inference Endpoints toolkit downloads no file with "onnx" in its path
_ENTRY = "sift_hf.runtime.endpoint"
_FILES = {
    f"{PACKAGE}/__init__.py": 'import os\n\nos.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")\n',
    "sift_onnx.py": f'''\
"""Runs the model in this folder, with only onnxruntime, tokenizers and numpy."""

from pathlib import Path

from {PACKAGE}.runtime.model import OnnxModel


def load(folder=Path(__file__).parent):
    return OnnxModel(folder)
''',
    "handler.py": f"""\
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from {PACKAGE}.runtime.endpoint import EndpointHandler
""",
    "requirements.txt": "numpy\nonnxruntime>=1.22\ntokenizers\n",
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


def write_runtime(model: Any, processor: Any, folder: Path, in_int8: bool) -> float:
    """Returns how far its probabilities, or scores, are from the model's on a sample."""
    with TemporaryDirectory() as saved:
        model.save_pretrained(saved)
        processor.save_pretrained(saved)
        checkpoint_parts(Path(saved), in_int8).save(folder)
    for module in _needed_by(_ENTRY):
        target = folder.joinpath(PACKAGE, *module.split(".")[1:]).with_suffix(".py")
        target.parent.mkdir(parents=True, exist_ok=True)
        (target.parent / "__init__.py").touch()
        shutil.copyfile(_file_of(module), target)
    for name, content in _FILES.items():
        (folder / name).write_text(content, encoding="utf-8")
    examples = [
        Example(texts[: model.config.num_texts], [None] * model.config.num_texts)
        for texts in zip(_SAMPLE, _SAMPLE[1:] + _SAMPLE[:1], strict=True)
    ]
    answers = [
        np.array([one.logits for one in run(examples)])
        for run in (Predictor(model, processor), OnnxModel(folder).predictor)
    ]
    if (problem_type := problem_type_of(model.config)) != REGRESSION:
        answers = [probabilities(logits, problem_type) for logits in answers]
    return float(np.abs(answers[0] - answers[1]).max() / max(1, np.abs(answers[0]).max()))


def _needed_by(entry: str) -> list[str]:
    modules = [entry]
    for module in modules:
        for node in ast.walk(ast.parse(_file_of(module).read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                imported = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                modules += [imported] * (imported not in modules)
    return modules


def _file_of(module: str) -> Path:
    spec = find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)
