"""What a job writes down: for its run folder, for the model's card, and its predictions for a test split."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...data.glue import GlueTask, find_split_file
from ...modeling.checkpoint_names import public_name
from ...modeling.configuration_sift import read_config
from ...modeling.graph import Parser
from ...modeling.migration import CHANGED_DEFAULTS
from ...modeling.prediction import name_predictions
from ...parsers.bundled import bundled_among
from ...parsers.loading import describe_parser
from ...preprocessing.cache import content_hash
from ...preprocessing.columns.label_cells import label_key
from ...preprocessing.columns.labels import LabelSet
from ...preprocessing.tables.writing import write_table
from ..records import Conventions, hash_columns, hash_model
from ..runs import RunFolder
from .arguments import Arguments
from .task_data import TaskData

# These change neither the training rows nor the updates, so a resumed run may differ in them.
_FREE_FLAGS = "token cache_dir validation_file test_file max_eval_samples max_predict_samples metric_name".split()
_FILES_ON_CARD = ("train_file", "validation_file")
_FLAGS_ON_CARD = "validation_split group_column_name train_subsample max_eval_samples class_weights".split()


def run_settings(args: Arguments) -> dict[str, Any]:
    """What is known at once."""
    source, settings = args.source, {name: value for name, value in args.flags.items() if name not in _FREE_FLAGS}
    if callable(source.parser):
        settings["parser"] = describe_parser(source.parser)
    file = source.files.get("train")
    if file is None and source.task and source.data_dir and "train" not in source.tables:
        file = find_split_file(source.task, Path(source.data_dir), "train")
    return {**settings, "training file": file and content_hash([file])}


def run_details(args: Arguments, data: TaskData, parser: Parser, has_own_graphs: bool) -> dict[str, Any]:
    """The content of what the settings only name."""
    details: dict[str, Any] = {
        "model content": hash_model(args.model.model_name_or_path),
        "tokenizer content": hash_model(args.model.tokenizer_name),
        "graph_bank content": content_hash(map(Path, args.model.graph_bank or [])),
        "parser fingerprint": getattr(parser, "fingerprint", None),
        "labels": list(data.labels.names),
    }
    columns = [*data.text_columns, data.label_column, *(data.graph_columns if has_own_graphs else [])]
    for role in ("train", "validation") if args.training.follows_validation else ("train",):
        details[f"{role} rows' content"] = hash_columns(map(data.splits.__getitem__, data.named(role)), columns)
    if data.stream is not None:
        details["dataloader_num_workers"] = args.training.dataloader_num_workers  # each reads its own shards
        if args.source.dataset_name and Path(args.source.dataset_name).is_dir():
            details["dataset content"] = content_hash([Path(args.source.dataset_name)])
    return details


def resumed_conventions(run: RunFolder) -> Conventions:
    """A run goes on as the model that it began as, with the parser that it began with."""
    begun = read_config(str(run.checkpoint))
    parser = bundled_among([run.resumed_details.get("parser fingerprint")]) or run.conventions.bundled_parser
    fields = {name: getattr(begun, name) for name in CHANGED_DEFAULTS}
    return replace(run.conventions, config_fields=fields, bundled_parser=parser)


def card_settings(args: Arguments, data: TaskData, takes_steps: bool) -> dict[str, Any]:
    flags, settings = args.flags, dict(args.training.update_settings) if takes_steps else {}
    settings |= {name: Path(flags[name]).name for name in _FILES_ON_CARD if flags[name]}
    settings |= {name: flags[name] for name in _FLAGS_ON_CARD if flags[name]}
    if args.model.graph_bank:
        settings["graph_bank"] = ", ".join(map(public_name, args.model.graph_bank))
        settings["graph_bank_weight"] = args.model.graph_bank_weight
    if data.stream is None:
        settings["training rows"] = len(data.splits["train"])
    return settings


def prediction_file(task: GlueTask | None, split_name: str) -> str:
    """The name that GLUE's submission page asks for, or "predictions.tsv"."""
    if task is None:
        return f"predictions{split_name.removeprefix('test')}.tsv"
    return f"{task.name}{'' if task.name != 'MNLI' else '-mm' if split_name.endswith('mismatched') else '-m'}.tsv"


def write_predictions(
    path: Path, logits: np.ndarray, truncated: list[bool], labels: LabelSet, task: GlueTask | None
) -> None:
    """GLUE's page takes two columns and no more."""
    predictions = name_predictions(logits, labels.problem_type, labels.names)
    if task and not task.classes:
        predictions = [f"{score:.3f}" for score in np.clip(predictions, 0, 5)]
    elif task:
        predictions = [
            task.classes.index(label_key(name)) if task.numbered else label_key(name) for name in predictions
        ]
    columns = {"index": range(len(predictions)), "prediction": predictions}
    if any(truncated) and not task:
        columns["truncated"] = truncated
    write_table(path, list(columns), zip(*columns.values(), strict=True))
