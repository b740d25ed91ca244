"""The main job as named steps, which the script, `sift-hf train` and `finetune` share."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import EarlyStoppingCallback, ProgressCallback

from ..data.glue import find_split_file
from ..data.sources import TABLE_ARGUMENTS
from ..jobs.changes import hash_columns, hash_model
from ..jobs.flags import read_recipe, settings_of
from ..jobs.locks import refuse_if_locked
from ..jobs.progress import Progress, list_scores
from ..jobs.runs import RunFolder
from ..jobs.shell import join_command
from ..modeling.checkpoint_card import TrainingRecord, model_card
from ..modeling.checkpoint_migration import FORMAT_VERSIONS
from ..modeling.configuration_sift import read_config
from ..modeling.errors import InputError, visible
from ..modeling.hub_markdown import public_name
from ..modeling.inputs_collator import SemanticGraphCollator
from ..parsers.bundled import bundled_among
from ..parsers.loading import describe_parser
from ..preprocessing.cache import content_hash
from ..preprocessing.columns.access import graph_column, read_column
from ..preprocessing.columns.encoder_states import add_encoder_states
from ..preprocessing.columns.labels import REGRESSION
from ..preprocessing.output import write_json
from .arguments import ARGUMENT_CLASSES, ROLE_FLAGS, Arguments
from .data import load_data
from .graphs import add_task_graphs
from .inputs import encode_data
from .lora import Lora
from .metrics import task_metric
from .model import load_config, load_model
from .predictions import prediction_file, write_predictions
from .sampling import rows_for_mixing
from .scaffold import Scaffold, read_scaffold_bank
from .streaming import EndlessStream, StreamCollator
from .trainers import MatchedTrainer, trainer_class

logger = logging.getLogger(__name__)

_EVAL_RESULTS = "eval_results.json"
# These change neither the training rows nor the updates, so a resumed run may differ in them.
_FREE_OPTIONS = (
    "token",
    "cache_dir",
    "validation_file",
    "test_file",
    "max_eval_samples",
    "max_predict_samples",
    "metric_name",
)
_DATA_ON_CARD = "train_file validation_file validation_split train_subsample max_eval_samples class_weights".split()


def finetune(
    recipe: str | os.PathLike[str] | None = None,
    /,
    *,
    train_dataset: Any = None,
    eval_dataset: Any = None,
    test_dataset: Any = None,
    callbacks: Sequence[Any] | None = None,
    **options: Any,
) -> dict[str, float]:
    """Run the main job. `options` are the flags of `sift-hf train`, and win over those in a JSON `recipe`.

    Each dataset is a DataFrame or a `Dataset`, in place of a file, and `parser` may be a parser itself.
    Unless a `do_…` option is given, it trains and evaluates. Returns what it writes to eval_results.json.
    """
    options = {**(read_recipe(Path(recipe), ARGUMENT_CLASSES) if recipe else {}), **options}
    if not options.keys() & {"do_train", "do_eval", "do_predict"}:
        options.update(do_train=True, do_eval=True, do_predict=test_dataset is not None)
    tables = {"train_dataset": train_dataset, "eval_dataset": eval_dataset, "test_dataset": test_dataset}
    return run_job(Arguments.from_options({**options, **tables, "callbacks": callbacks}))


def prepare_job(args: Arguments) -> "Finetuning":
    """Every step before training."""
    job = Finetuning(args)
    job.load_data()
    job.add_graphs()
    job.load_model()
    return job


def run_job(args: Arguments) -> dict[str, float]:
    job = prepare_job(args)
    try:
        if args.training.do_train:
            job.train()
        if args.training.do_eval:
            job.evaluate()
        if args.training.do_predict:
            job.predict()
        job.finish()
    finally:
        job.release()
    return job.results


class Finetuning:
    """Call the steps in the order in which they are written."""

    def __init__(self, args: Arguments) -> None:
        """Refuse what can be refused at once: a missing token, a folder in use, the wrong kind of model."""
        self.args = args
        self.output = Path(str(args.training.output_dir))
        self.results: dict[str, float] = {}
        self.scores: dict[str, dict[str, float]] = {}
        self.run = RunFolder(args.training, self._settings()) if args.training.do_train else None
        if self.run is None and args.training.should_save:
            refuse_if_locked(self.output)
        if self.run is not None and self.run.checkpoint:  # a run goes on as the model that it began as
            args.checkpoint_format = 2 if read_config(self.run.checkpoint).prefix_space else 1
            parser = bundled_among([self.run.resumed_details.get("parser fingerprint")])
            args.bundled_parser = parser or self.run.conventions.bundled_parser
        self.config = load_config(args)
        if self.run is not None:
            self.run.refuse_inputs([args.model.model_name_or_path, *args.data.files.values()], self._result_files)

    @property
    def _result_files(self) -> list[str]:
        task = self.args.data.task
        tests = [name for name in task.split_files if name.startswith("test")] if task else ["test"]
        return [_EVAL_RESULTS, *(prediction_file(task, name) for name in tests)]

    def _settings(self) -> dict[str, Any]:
        data = self.args.data
        settings = {
            name: value
            for name, value in {**settings_of(self.args.model), **settings_of(data)}.items()
            if name not in _FREE_OPTIONS
        }
        if callable(data.parser):
            settings["parser"] = describe_parser(data.parser)
        file = data.files.get("train")
        if file is None and data.task and data.data_dir and "train" not in data.tables:
            file = find_split_file(data.task, Path(data.data_dir), "train")
        return {**settings, "training file": file and content_hash([file])}

    def _details(self) -> dict[str, Any]:
        """The content of what the settings only name."""
        args, data, parser = self.args, self.data, self.graphs.parser
        details: dict[str, Any] = {
            "model content": hash_model(args.model.model_name_or_path),
            "tokenizer content": hash_model(args.model.tokenizer_name),
            "graph_bank content": content_hash(map(Path, args.model.graph_bank or [])),
            "parser fingerprint": getattr(parser, "fingerprint", None),
            "labels": list(data.labels.names),
        }
        columns = [*data.text_columns, data.label_column]
        if not args.data.parser:  # or the data's own graphs play no part
            columns += self._given_graphs
        for role in ("train", "validation") if args.training.follows_validation else ("train",):
            details[f"{role} rows' content"] = hash_columns(map(data.splits.__getitem__, data.named(role)), columns)
        if data.stream is not None:
            details["dataloader_num_workers"] = args.training.dataloader_num_workers  # each reads its own shards
            if args.data.dataset_name and Path(args.data.dataset_name).is_dir():
                details["dataset content"] = content_hash([Path(args.data.dataset_name)])
        return details

    def load_data(self) -> None:
        for role in self.args.data.files.keys() - self.args.roles:
            logger.warning("--%s_file is not read without --%s.", role, ROLE_FLAGS[role])
        for role in self.args.data.tables.keys() - self.args.roles:
            logger.warning("%s is not read without %s.", TABLE_ARGUMENTS[role], ROLE_FLAGS[role])
        self.data = load_data(self.args, self.config)
        graph_columns = map(graph_column, self.data.text_columns)
        self._given_graphs = [name for name in graph_columns if name in next(iter(self.data.splits.values())).features]
        self.bank = read_scaffold_bank(self.args.model.graph_bank) if self.run else None
        task, labels = self.args.data.task, self.data.labels
        self.metric = task_metric(self.args.data, labels)
        self.args.training.check_best_metric(["loss", *self.metric.all_names])
        if labels.problem_type == REGRESSION and self.args.training.label_smoothing_factor:
            raise InputError("--label_smoothing_factor is for classes, and the labels are scores")
        if labels.problem_type == REGRESSION and self.args.data.class_weights:
            raise InputError("--class_weights is for classes, and the labels are scores")
        if self.run is None and not self.args.training.overwrite_output_dir:
            outputs = [prediction_file(task, name) for name in self.data.named("test")]
            if self.args.training.do_eval:
                outputs.append(_EVAL_RESULTS)
            for name in outputs:
                if (self.output / name).exists():
                    raise InputError(
                        f"{self.output / name} exists. Choose another --output_dir, or pass --overwrite_output_dir."
                    )

    def add_graphs(self) -> None:
        self.graphs = add_task_graphs(self.args, self.config, self.data)

    def load_model(self) -> None:
        """Load the model, encode the rows for it, and print a summary of them."""
        args, data = self.args, self.data
        model, processor = load_model(args, self.config, data, self.graphs)
        self.inputs = encode_data(args, data, processor)
        if self.config.encoder_mode == "frozen" and args.training.do_train and data.stream is None:
            self._add_frozen_states(model.to(args.training.device), processor)
        if self.bank:
            Scaffold(self.bank, processor, args).attach_to(model)
        self.lora = Lora(model.base_model, args.training.lora_rank) if self.run and args.training.lora_rank else None
        self._make_trainer(model, processor)

    def _add_frozen_states(self, model: Any, processor: Any) -> None:
        training = self.args.training
        for name in self.data.named("train") + self.data.named("validation"):
            in_bfloat16 = bool(training.bf16) and (name == "train" or not training.chose_bf16)
            with training.main_process_first(), torch.autocast(training.device.type, torch.bfloat16, in_bfloat16):
                self.inputs[name] = add_encoder_states(self.inputs[name], model, processor)

    def _make_trainer(self, model: Any, processor: Any) -> None:
        args, data = self.args, self.data
        train, collator = self.inputs.get("train"), SemanticGraphCollator(processor)
        if data.stream is not None:
            train, collator = (
                EndlessStream(data.stream, args.training.seed),
                StreamCollator(args, processor, data, self.graphs),
            )
            args.training.remove_unused_columns = False
            args.training.accelerator_config.dispatch_batches = False
        validation = next((self.inputs[name] for name in data.named("validation")), None)
        self.trainer = trainer_class(self.config)(
            model, args.training, collator, train, validation, processor, compute_metrics=self.metric
        )
        if self.trainer.pop_callback(ProgressCallback):
            self.trainer.add_callback(Progress("Training", self.metric.names))
        for callback in args.callbacks:
            self.trainer.add_callback(callback)
        if args.training.early_stopping_patience and args.training.do_train:
            self.trainer.add_callback(EarlyStoppingCallback(args.training.early_stopping_patience))
        if args.data.class_weights and args.training.do_train:
            self.trainer.balance_classes(list(read_column(self.inputs["train"], "labels")))
        if isinstance(self.trainer, MatchedTrainer) and args.training.do_train:
            self.trainer.hold_out(rows_for_mixing(data))

    def train(self) -> None:
        assert self.run is not None
        try:
            self.run.start(self._details(), stale=self._result_files)
            metrics = self.trainer.train(self.run.checkpoint).metrics
        except BaseException:  # a notebook keeps the job alive in the traceback, and would lock itself out
            self.release()
            raise
        if self.bank:
            self.trainer.model.scaffold.detach_from(self.trainer.model)
        if self.lora:
            self.lora.merge()
        if self.args.training.load_best_model_at_end and self.trainer.state.best_global_step:
            logger.info("The model of step %d is the best, and is kept.", self.trainer.state.best_global_step)
        self.trainer.save_locally()
        if self.data.stream is None:
            metrics["train_samples"] = len(self.inputs["train"])
        if self.trainer.took_steps:
            self._save_results("train", metrics)

    def evaluate(self) -> None:
        for name in self.data.named("validation"):
            metrics = {**self.trainer.evaluate(self.inputs[name]), "eval_samples": len(self.inputs[name])}
            self.scores[name] = {metric: metrics[f"eval_{metric}"] for metric in self.metric.names}
            self._print(f"Scores on {len(self.inputs[name]):,} {name} rows: {list_scores(self.scores[name])}")
            # As in run_glue.py, MNLI's second set has "_mm" after each name.
            suffix = "" if not self.results else "_mm" if name.endswith("mismatched") else f"_{name}"
            self.results.update({key + suffix: value for key, value in metrics.items()})
        self._save_results("eval", self.results)

    def predict(self) -> None:
        task = self.args.data.task
        for name in self.data.named("test"):
            logits = self.trainer.predict(self.inputs[name]).predictions
            if self.args.training.should_save:
                write_predictions(self.output / prediction_file(task, name), logits, self.data.labels, task)
                self._print(f"Predictions for the {name} rows: {self.output / prediction_file(task, name)}")

    def finish(self) -> None:
        """Write the model card, mark the run as finished, and only then push."""
        if self.run is not None:
            sampling = {name: getattr(self.args.data, name) for name in _DATA_ON_CARD}
            settings = {
                **(self.args.training.update_settings if self.config.has_encoder else {}),
                **{
                    name: Path(value).name if isinstance(value, str) else value
                    for name, value in sampling.items()
                    if value
                },
            }
            if self.bank:
                settings["graph_bank"] = ", ".join(map(public_name, self.args.model.graph_bank or []))
                settings["graph_bank_weight"] = self.args.model.graph_bank_weight
            if self.data.stream is None:
                settings["training rows"] = len(self.inputs["train"])
            record = TrainingRecord(*self.args.data.dataset_id, self.graphs.description, settings, self.scores)
            self.trainer.publish(self.run, model_card(self.trainer.model.config, self.trainer.published_name, record))
            self._print(f"The model is in {self.output}. Try: {self._next_command}")
        self.release()

    @property
    def _next_command(self) -> str:
        config, parser = self.trainer.model.config, self.args.data.parser
        command = ["sift-hf", "predict", str(self.output), *["Some text.", "Another text."][: config.num_texts]]
        if config.needs_graphs and not config.parser_config:  # graphs must come as they did in training
            command[3:] = ["--file", str(next(reversed(self.args.data.files.values()), "FILE"))]
            command += ["--parser", *parser] if isinstance(parser, list) else []
        return join_command(command)

    def release(self) -> None:
        """Let other jobs into the folder."""
        if self.run is not None:
            self.run.release()

    def _print(self, line: str) -> None:
        if self.args.training.should_save:
            print(visible(line), flush=True)

    def _save_results(self, stage: str, metrics: dict[str, float]) -> None:
        if self.args.training.should_save:
            write_json(self.output / f"{stage}_results.json", {**metrics, "format_version": FORMAT_VERSIONS["results"]})
