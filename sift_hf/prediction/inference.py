"""Load a finetuned model's parts, and choose a device for them."""

from typing import Any

import numpy as np
import torch
from datasets import Dataset

from ..jobs.console import without_weight_bars
from ..modeling.configuration_sift import SiftConfigBase, read_config
from ..modeling.errors import InputError, first_line, loading
from ..modeling.modeling_sift import model_class_for
from ..modeling.prediction_running import Example, Predictor
from ..modeling.processing_sift import SemanticGraphProcessor
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.graphs import add_graphs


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


def predict_table(
    model: Any, processor: SemanticGraphProcessor, table: Dataset, text_columns: list[str], batch_size: int
) -> np.ndarray:
    """For benchmarks/agreement.py: the logits of every row that `with_graphs` gives."""
    examples = (Example(*([row[name(one)] for one in text_columns] for name in (str, graph_column))) for row in table)
    return np.array([prediction.logits for prediction in Predictor(model, processor)(examples, batch_size)])


def with_graphs(table: Dataset, text_columns: list[str], model: Any, parser: Any, precision: str) -> Dataset:
    """For benchmarks/agreement.py."""
    return add_graphs(table, Predictor(model, None, parser, precision).parser, text_columns)  # type: ignore[arg-type]
