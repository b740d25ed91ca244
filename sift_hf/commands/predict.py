"""`sift-hf predict`: label a text, a pair, or every row of a file."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset
from scipy.special import expit, softmax

from ..data.text_columns import choose_text_columns, split_names
from ..diffing.explanations import Explanation
from ..finetuning.predictions import name_predictions
from ..inference import choose_device, load_finetuned, predict_table, with_graphs
from ..jobs.flags import UsageError, names_a_file, option, parse_command, positional, switch
from ..modeling.errors import InputError, at
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.labels import MULTI_LABEL, REGRESSION, LabelSet
from ..preprocessing.output import refuse_existing
from ..preprocessing.tables.reading import read_table_as_written
from ..preprocessing.tables.writing import OUTPUT_SUFFIXES, write_delimited, write_table
from ..preprocessing.text_files import file_suffix, read_lines


@dataclass
class PredictArguments:
    model: str = positional("A finetuned model's folder or Hub id.")
    text: list[str] = positional("A text, or the two of a pair.", nargs="*")
    file: Path | None = option(None, "A table, or a .txt file with one text a line.")
    output: Path | None = option(None, f"A new {', '.join(OUTPUT_SUFFIXES)} file. Default: print as TSV.")
    overwrite: bool = switch("Replace --output if it exists.")
    text_column_names: list[str] | None = option(None, "Default: those of training, or guessed from the names.")
    parser: list[str] | None = option(None, "As in training. Default: the file's graph columns, or the model's parser.")
    explain: bool = switch("Add the edges behind each prediction. Needs a model that matches.")
    batch_size: int = option(32, "Examples in a batch.")
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if bool(self.text) == bool(self.file):
            raise UsageError("give either a text or --file")
        if self.text_column_names and not self.file:
            raise UsageError("--text_column_names goes with --file")
        if self.batch_size < 1:
            raise UsageError("--batch_size must be at least 1")
        if len(self.text) == 1 and names_a_file(self.text[0]):
            raise UsageError(f"{self.text[0]} is a file: give it as --file")
        if self.output and self.output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise UsageError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        refuse_existing(self.output, self.overwrite)


def main(argv: Sequence[str]) -> None:
    args = parse_command(PredictArguments, argv, "sift-hf predict", __doc__)
    table = _read_input(args)
    device = choose_device(args.device)
    model, processor = load_finetuned(args.model)
    model.to(device)
    if args.explain and not model.config.has_matcher:
        raise InputError(
            f"{args.model} weighs no edges one by one: --explain needs a model trained with --sift_variant matcher or "
            "--graph_matching. For the papers' graph models, `sift-hf draw --model` shades the nodes"
        )
    with at(args.file):
        text_columns = table.column_names
        if args.file:
            text_columns = choose_text_columns(table, split_names(args.text_column_names), model.config.text_columns)
        parsed = with_graphs(table, text_columns, model, args.parser)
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
        write_delimited(sys.stdout, columns, output, "\t")


def _read_input(args: PredictArguments) -> Dataset:
    if args.file is None:
        texts = [text.encode(errors="replace").decode() for text in args.text]
        return Dataset.from_dict({"text_pair" if i == 1 else f"text{i or ''}": [text] for i, text in enumerate(texts)})
    if file_suffix(args.file) == ".txt" and "\t" not in next(read_lines(args.file), "\t"):
        return Dataset.from_dict({"text": [line.rstrip("\n") for line in read_lines(args.file)]})
    return read_table_as_written(args.file)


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
