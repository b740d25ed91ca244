"""Load a finetuned model for a command, and run it over a table."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from tqdm.auto import tqdm

from ..modeling.configuration_sift import SiftConfigBase, read_config
from ..modeling.encoder_batching import batched
from ..modeling.errors import InputError, first_line, loading
from ..modeling.inputs_collator import SemanticGraphCollator
from ..modeling.modeling_parser import BiaffineParser
from ..modeling.modeling_sift import model_class_for
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.bundled import as_in_training
from ..parsers.loading import load_parser, on_device
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.graphs import add_graphs
from ..preprocessing.columns.inputs import encode


def finetuned_config(name: str) -> SiftConfigBase:
    with loading(f"the model {name}"):
        config = read_config(name)
    if not config.is_finetuned:
        raise InputError(f"{name} is not a finetuned SIFT model: make one with `sift-hf train`")
    return config


def load_finetuned(name: str) -> tuple[Any, SemanticGraphProcessor]:
    model_class = model_class_for(finetuned_config(name))
    with loading(f"the model {name}"):
        return model_class.from_pretrained(name), SemanticGraphProcessor.from_pretrained(name)


def choose_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or torch.accelerator.current_accelerator(check_available=True)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # PyTorch asserts that it was built for CUDA
        raise InputError(f"--device {name}: {first_line(error)}") from error


def predict_table(
    model: Any, processor: SemanticGraphProcessor, table: Dataset, text_columns: list[str], batch_size: int
) -> np.ndarray:
    """The logits of every row that `with_graphs` gives."""
    rows = encode(table, processor, text_columns)
    if truncated := sum(rows["truncated"][:]):
        print(f"{truncated:,} of {len(rows):,} rows were cut at {processor.max_length} wordpieces.", file=sys.stderr)
    rows = rows.select_columns(processor.input_names(model.config.needs_graphs))
    return run_batches(model, rows, SemanticGraphCollator(processor), batch_size)


@torch.inference_mode()
def run_batches(
    model: Any, rows: Dataset, collate: Callable[[list[Any]], Mapping[str, Tensor]], batch_size: int
) -> np.ndarray:
    batches = batched(tqdm(rows, desc="Predicting", disable=len(rows) <= batch_size), batch_size)
    inputs = ({name: tensor.to(model.device) for name, tensor in collate(batch).items()} for batch in batches)
    return torch.cat([model(**batch).logits.float().cpu() for batch in inputs]).double().numpy()


def with_graphs(
    table: Dataset, text_columns: list[str], model: Any, parser_names: list[str] | None, precision: str = "float32"
) -> Dataset:
    """Graphs come from `parser_names`, or else the table's columns, or else the model's parser."""
    if len(text_columns) != model.config.num_texts:
        takes = "two texts" if model.config.sentence_pair else "one text"
        raise InputError(f"this model takes {takes}, not {len(text_columns)}")
    columns = [graph_column(column) for column in text_columns]
    if not model.config.needs_graphs:
        if parser_names:
            raise InputError(
                f"the {model.config.sift_variant} variant predicts without graphs, so it takes no --parser"
            )
        return table.select_columns(text_columns)
    if not parser_names and set(columns) <= set(table.column_names):
        return table
    parser = load_parser(as_in_training(parser_names, model.parser)) if parser_names else model.parser
    if parser is None:
        raise InputError(
            f"this model carries no parser: give --parser as in training, or a file with {' and '.join(columns)}"
        )
    if isinstance(parser, BiaffineParser) and model.device.type == "cpu":
        parser.set_precision(precision)
    return add_graphs(table, on_device(parser, model.device), text_columns)
