"""`sift-hf predict`: label a text, a pair, or every row of a file."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset
from scipy.special import expit, softmax

from ..data.sources import COLUMN_NAMES_HELP, ENCODING_HELP
from ..data.text_tables import read_text_table
from ..finetuning.predictions import name_predictions
from ..jobs.flags import UsageError, names_a_file, option, parse_command, positional, switch
from ..modeling.cpu_precision import PRECISION_HELP, PRECISIONS, Precision
from ..modeling.errors import InputError, at, visible
from ..prediction.explanations import Explanation
from ..prediction.inference import choose_device, finetuned_config, load_finetuned, predict_table, with_graphs
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.labels import MULTI_LABEL, REGRESSION, LabelSet
from ..preprocessing.output import refuse_existing
from ..preprocessing.tables.writing import OUTPUT_SUFFIXES, delimited_lines, write_table

logger = logging.getLogger(__name__)


@dataclass
class PredictArguments:
    model: str = positional("A finetuned model's folder or Hub id.")
    text: list[str] = positional("A text, or the two of a pair.", nargs="*")
    file: Path | None = option(None, "A table, or a .txt file with one text a line.")
    output: Path | None = option(None, f"A new {', '.join(OUTPUT_SUFFIXES)} file. Default: print as TSV.")
    overwrite: bool = switch("Replace --output if it exists.")
    text_column_names: list[str] | None = option(None, "Default: those of training, or guessed from the names.")
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)
    parser: list[str] | None = option(None, "As in training. Default: the file's graph columns, or the model's parser.")
    explain: bool = switch("Add the edges behind each prediction. Needs a model that matches.")
    precision: str | None = option(None, f"{PRECISION_HELP} Default: the checkpoint's.", choices=PRECISIONS)
    batch_size: int = option(32, "Examples in a batch.")
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if bool(self.text) == bool(self.file):
            raise UsageError("give either a text or --file")
        for name in ("text_column_names", "encoding", "column_names"):
            if getattr(self, name) and not self.file:
                raise UsageError(f"--{name} goes with --file")
        if self.batch_size < 1:
            raise UsageError("--batch_size must be at least 1")
        if len(self.text) == 1 and names_a_file(self.text[0]):
            raise UsageError(f"{self.text[0]} is a file: give it as --file")
        if self.output and self.output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise UsageError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        refuse_existing(self.output, self.overwrite)


def main(argv: Sequence[str]) -> None:
    args = parse_command(PredictArguments, argv, "sift-hf predict", __doc__)
    device, config = choose_device(args.device), finetuned_config(args.model)
    table, text_columns = _read_input(args, config.text_columns)
    model, processor = load_finetuned(args.model)
    model.to(device)
    precision = Precision.of_classifier(model, args.precision)
    if args.precision == "auto":
        logger.info("Predicting in %s.", precision.name)
    if args.explain and not model.config.has_matcher:
        raise InputError(
            f"{args.model} weighs no edges one by one: --explain needs a model trained with --sift_variant matcher or "
            "--graph_matching. For the papers' graph models, `sift-hf draw --model` shades the nodes"
        )
    with at(args.file):
        parsed = with_graphs(table, text_columns, model, args.parser, precision.name)
        with precision():
            logits = predict_table(model, processor, parsed, text_columns, args.batch_size)
    added = _prediction_columns(logits, LabelSet.of_config(model.config))
    if args.explain:
        added |= _explanation_columns(model, parsed, text_columns, logits)
    while added.keys() & set(table.column_names):
        added = {f"new_{name}": values for name, values in added.items()}
    columns = [*table.column_names, *added]
    output = ([*row.values(), *values] for row, *values in zip(table, *added.values(), strict=True))
    if args.output:
        write_table(args.output, columns, output)
    else:
        sys.stdout.writelines(map(visible, delimited_lines(columns, output, "\t")))


def _read_input(args: PredictArguments, trained_on: list[str] | None) -> tuple[Dataset, list[str]]:
    """The rows, and their text columns."""
    if args.file is None:
        texts = [text.encode(errors="replace").decode() for text in args.text]
        table = Dataset.from_dict({"text_pair" if i == 1 else f"text{i or ''}": [text] for i, text in enumerate(texts)})
        return table, table.column_names
    return read_text_table(args.file, args.text_column_names, args.encoding, args.column_names, trained_on)


def _prediction_columns(logits: np.ndarray, labels: LabelSet) -> dict[str, list[Any]]:
    if labels.problem_type == REGRESSION:
        return {"prediction": logits[:, 0].round(6).tolist()}
    probabilities = (expit(logits) if labels.problem_type == MULTI_LABEL else softmax(logits, axis=1)).round(6)
    per_label = {
        f"probability_{name}": column for name, column in zip(labels.names, probabilities.T.tolist(), strict=True)
    }
    return {"prediction": name_predictions(logits, labels), **per_label}


def _explanation_columns(model: Any, rows: Dataset, text_columns: list[str], logits: np.ndarray) -> dict[str, Any]:
    columns: dict[str, list[Any]] = {"edges": [], "contributions": []}
    for row, its_logits in zip(rows, logits, strict=True):
        texts, graphs = [row[name] for name in text_columns], [row[graph_column(name)] for name in text_columns]
        explanation = Explanation(model, texts, graphs, its_logits)
        columns["edges"].append(explanation.edges)
        columns["contributions"].append(explanation.parts)
    return columns
