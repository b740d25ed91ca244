"""The main job as named steps, which the script, `sift-hf train` and `finetune` share."""

import copy
import logging
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import EarlyStoppingCallback, ProgressCallback, set_seed

from ...data.sources import TABLE_ARGUMENTS
from ...hub.cards import TrainingRecord, model_card
from ...modeling.configuration_sift import SiftConfigBase
from ...modeling.errors import InputError, visible
from ...modeling.inputs_collator import SemanticGraphCollator
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification
from ...modeling.processing_sift import SemanticGraphProcessor
from ...options import join_command
from ...preprocessing.columns.access import read_column
from ...preprocessing.columns.frozen_outputs import add_encoder_states, add_judge_features
from ...preprocessing.columns.labels import LabelSet
from ...preprocessing.output import RESULTS_FORMAT_VERSION, write_json
from ..flags import read_recipe
from ..linear.matcher import target_matrix
from ..linear.solver import BalancedWeights, fit_calibration
from ..records import refuse_if_locked
from ..runs import RunFolder
from ..trainer import Progress, list_scores
from .arguments import ARGUMENT_CLASSES, ROLE_FLAGS, Arguments
from .config import check_task, finish_config, start_config
from .data import load_data
from .graphs import choose_graphs, with_graphs
from .inputs import EndlessStream, StreamCollator, check_empty_graphs, encode_data, model_inputs, summarise
from .linear_heads import MatcherFit, MixFit, fit_head
from .lora import Lora
from .metrics import task_metric
from .model import build_model, build_processor, carry_parser, load_tokenizer
from .records import card_settings, prediction_file, resumed_conventions, run_details, run_settings, write_predictions
from .scaffold import Scaffold, read_scaffold_bank
from .splitting import Splitter
from .task_data import group_rows
from .trainers import ClassifierTrainer, MatchedTrainer

logger = logging.getLogger(__name__)


_EVAL_RESULTS = "eval_results.json"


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
    """Run `sift-hf train`. Unless a `do_…` option is given, it trains and evaluates.

    Args:
        recipe: A JSON file of options.
        train_dataset, eval_dataset, test_dataset: Each a DataFrame or a `Dataset`, in place of a file.
        callbacks: For the Trainer.
        options: The command's flags, which win over the recipe's. `parser` may be a parser itself.

    Returns:
        What it writes to eval_results.json.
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
        self.output = Path(str(args.training.output_dir))
        self.results: dict[str, float] = {}
        self.scores: dict[str, dict[str, float]] = {}
        self.run = RunFolder(args.training, run_settings(args)) if args.training.do_train else None
        if self.run is None and args.training.should_save:
            refuse_if_locked(self.output)
        self.args = (
            replace(args, conventions=resumed_conventions(self.run)) if self.run and self.run.checkpoint else args
        )
        self.config = start_config(self.args)
        if self.run is not None:
            self.run.refuse_inputs([args.model.model_name_or_path, *args.source.files.values()], self._result_files)

    @property
    def _result_files(self) -> list[str]:
        task = self.args.source.task
        tests = [name for name in task.split_files if name.startswith("test")] if task else ["test"]
        return [_EVAL_RESULTS, *(prediction_file(task, name) for name in tests)]

    @property
    def _takes_steps(self) -> bool:
        """A judge and a matcher are solved for, and a frozen verifier is only calibrated."""
        return self.config.has_encoder and not (self.config.is_verifier and self.config.encoder_mode == "frozen")

    def load_data(self) -> None:
        args, task = self.args, self.args.source.task
        for role in args.source.files.keys() - args.roles:
            logger.warning("--%s_file is not read without --%s.", role, ROLE_FLAGS[role])
        for role in args.source.tables.keys() - args.roles:
            logger.warning("%s is not read without %s.", TABLE_ARGUMENTS[role], ROLE_FLAGS[role])
        self.data = load_data(args, self.config)
        self.has_own_graphs = not args.source.parser and self.data.has_graphs(next(iter(self.data.splits)))
        check_task(args, self.config, self.data)
        self.bank = read_scaffold_bank(args.model.graph_bank) if self.run else None
        self.metric = task_metric(task, self.data.labels, args.labels.metric_name)
        args.training.check_best_metric(["loss", *self.metric.all_names])
        if self.run is None and not args.training.overwrite_output_dir:
            outputs = [prediction_file(task, name) for name in self.data.named("test")]
            for name in [*outputs, _EVAL_RESULTS] if args.training.do_eval else outputs:
                if (self.output / name).exists():
                    raise InputError(
                        f"{self.output / name} exists. Choose another --output_dir, or pass --overwrite_output_dir."
                    )

    def add_graphs(self) -> None:
        args = self.args
        self.graphs = choose_graphs(
            args.source.parser, args.model, self.config, self.data, args.conventions.bundled_parser
        )
        self.data = with_graphs(self.data, self.graphs, self.config, args.training.distributed_state)

    def load_model(self) -> None:
        """Load the model, encode the rows for it, and print a summary of them."""
        args, training = self.args, self.args.training
        config = finish_config(self.config, self.data, decides_head="keeps_head" not in args.conventions.config_fields)
        set_seed(training.seed)
        model, tokenizer = self._judge_of_study(config) if args.study and config.is_judge else self._load(config)
        carry_parser(model, self.graphs.parser)
        self.config, processor = model.config, build_processor(model, tokenizer)
        self._encode(processor)
        if config.encoder_mode == "frozen" and self._takes_steps and training.do_train and self.data.stream is None:
            self._add_frozen_states(model.to(training.device), processor)
        if config.is_judge:
            with training.main_process_first():
                self.inputs: dict[str, Any] = add_judge_features(self.inputs, model.judge.to(training.device))
        if self.bank:
            Scaffold(self.bank, processor, args.model.graph_bank_weight, training).attach_to(model)
        self.lora = Lora(model.base_model, training.lora_rank) if self.run and training.lora_rank else None
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout) and not training.dropout:
                module.p = 0.0
        self.balanced = None
        if args.labels.class_weights and training.do_train:
            targets = target_matrix(list(read_column(self.inputs["train"], "labels")), self.data.labels)
            self.balanced = BalancedWeights(targets, self.data.labels.problem_type)
            model.loss = self.balanced.loss
        self._make_trainer(model, processor)

    def _load(self, config: SiftConfigBase) -> tuple[Any, Any]:
        args, trained = self.args, LabelSet.of_config(self.config)
        model = build_model(args.model, config, trained, self.data.labels, args.training.do_train)
        return model, load_tokenizer(args.model)

    def _judge_of_study(self, config: SiftConfigBase) -> tuple[Any, Any]:
        """Loading takes far longer than fitting, so each run gets a copy of the head over the same encoders."""
        assert self.args.study
        # Each sample has other relations, which a judge only records.
        loaded, key = self.args.study.loaded_judge, repr(config.to_dict() | {"relations": None})
        if key not in loaded:
            loaded.clear()
            loaded[key] = self._load(config)
        model, tokenizer = loaded[key]
        return copy.deepcopy(model, {id(part): part for part in (model.judge.nli, model.judge.sentence)}), tokenizer

    def _encode(self, processor: SemanticGraphProcessor) -> None:
        args, data = self.args, self.data
        with args.training.main_process_first():
            self.encoded = encode_data(data, processor)
        self.inputs = {name: model_inputs(name, split, data, processor) for name, split in self.encoded.items()}
        if args.study is None or args.study.prints_summary:
            self._print(summarise(data, self.encoded, processor))
        for name in data.needing_graphs(self.config):
            check_empty_graphs(data, name, is_trained_on=name == "train" and args.training.do_train)

    def _add_frozen_states(
        self, model: SemanticGraphForSequenceClassification, processor: SemanticGraphProcessor
    ) -> None:
        training = self.args.training
        for name in self.data.named("train") + self.data.named("validation"):
            in_bfloat16 = bool(training.bf16) and (name == "train" or not training.chose_bf16)
            with training.main_process_first(), torch.autocast(training.device.type, torch.bfloat16, in_bfloat16):
                self.inputs[name] = add_encoder_states(self.inputs[name], model, processor)

    def _make_trainer(self, model: SemanticGraphForSequenceClassification, processor: SemanticGraphProcessor) -> None:
        """For a judge or a matcher it only scores and saves."""
        training, data = self.args.training, self.data
        train, collator = self.inputs.get("train"), SemanticGraphCollator(processor)
        if data.stream is not None:
            train = EndlessStream(data.stream, training.seed)
            collator = StreamCollator(processor, data, self.graphs, training.dataloader_num_workers > 0)
            training.remove_unused_columns = training.accelerator_config.dispatch_batches = False
        validation = next((self.inputs[name] for name in data.named("validation")), None)
        trainer_class = MatchedTrainer if self.config.graph_matching else ClassifierTrainer
        self.trainer = trainer_class(
            model, training, collator, train, validation, processor, compute_metrics=self.metric
        )
        if self.trainer.pop_callback(ProgressCallback):
            self.trainer.add_callback(Progress("Training", self.metric.names))
        for callback in self.args.callbacks:
            self.trainer.add_callback(callback)
        if training.early_stopping_patience and training.do_train:
            self.trainer.add_callback(EarlyStoppingCallback(training.early_stopping_patience))

    def solve(self) -> dict[str, float]:
        """The first part of `train`, which fits a judge's head or a matcher."""
        started = time.monotonic()
        if self.config.is_judge:
            groups = group_rows(self.data, "train", by_each_text=True)
            loss = fit_head(self.trainer.model, self.inputs["train"], groups, self.balanced, self.args.model.ready_head)
        elif self.config.has_matcher:
            loss = self._fit_matcher(self.inputs["train"])
        else:
            return {}
        if not self.config.has_encoder:
            logger.info("The %s is fitted in one solve, so no optimiser flag plays a part.", self.config.sift_variant)
        return {"train_runtime": time.monotonic() - started, "train_loss": loss}

    def _fit_matcher(self, rows: Dataset) -> float:
        """Beside an encoder, this also sets rows aside for the mix."""
        splitter = Splitter(self.data, self.args.conventions)
        matcher = MatcherFit(self.trainer.model, rows, splitter.group_ids(), self.balanced)
        loss = matcher.fit()
        if isinstance(self.trainer, MatchedTrainer):
            mixing = splitter.rows_for_mixing()
            self.trainer.mix_fit = MixFit(matcher, rows, mixing)
            self.trainer.train_dataset = rows.select(np.setdiff1d(range(len(rows)), mixing))
            counts = len(rows) - len(mixing), len(mixing)
            logger.info("The encoder trains on %d rows; %d more weigh it against the matcher.", *counts)
        return loss

    def train(self) -> None:
        assert self.run is not None
        metrics = self.solve()
        try:
            details = run_details(self.args, self.data, self.graphs.parser, self.has_own_graphs)
            self.run.start(details, stale=self._result_files)
            if self._takes_steps:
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
        if self.config.is_verifier:
            self._calibrate()
        self.trainer.save_locally()
        if self.data.stream is None:
            metrics["train_samples"] = len(self.inputs["train"])
        if self.trainer.took_steps or not self._takes_steps:
            self._save_results("train", metrics)

    def _calibrate(self) -> None:
        """On rows that no gradient step has seen, if there are any."""
        for name in self.data.named("validation" if self._takes_steps else "train")[:1]:
            output = self.trainer.predict(self.inputs[name])
            scale, shift = fit_calibration(output.predictions, output.label_ids)
            self.trainer.model.word_head.recalibrate(scale, torch.from_numpy(shift))
            logger.info("The probabilities are calibrated on %d %s sentences.", len(self.inputs[name]), name)

    def evaluate(self) -> None:
        for name in self.data.named("validation"):
            metrics = {**self.trainer.evaluate(self.inputs[name]), "eval_samples": len(self.inputs[name])}
            if truncated := sum(self.encoded[name]["truncated"][:]):
                metrics["eval_truncated"] = truncated
            self.scores[name] = {metric: metrics[f"eval_{metric}"] for metric in self.metric.names}
            self._print(f"Scores on {len(self.inputs[name]):,} {name} rows: {list_scores(self.scores[name])}")
            # As in run_glue.py, MNLI's second set has "_mm" after each name.
            suffix = "" if not self.results else "_mm" if name.endswith("mismatched") else f"_{name}"
            self.results.update({key + suffix: value for key, value in metrics.items()})
        self._save_results("eval", self.results)

    def predict(self) -> None:
        task = self.args.source.task
        for name in self.data.named("test"):
            logits = self.trainer.predict(self.inputs[name]).predictions
            if self.args.training.should_save:
                truncated = self.encoded[name]["truncated"][:]
                write_predictions(self.output / prediction_file(task, name), logits, truncated, self.data.labels, task)
                self._print(f"Predictions for the {name} rows: {self.output / prediction_file(task, name)}")

    def finish(self) -> None:
        """Write the model card, mark the run as finished, and only then push."""
        if self.run is not None:
            settings = card_settings(self.args, self.data, self._takes_steps)
            record = TrainingRecord(*self.args.source.dataset_id, self.graphs.description, settings, self.scores)
            self.trainer.publish(self.run, model_card(self.config, self.trainer.published_name, record))
            self._print(f"The model is in {self.output}. Try: {self._next_command}")
        self.release()

    @property
    def _next_command(self) -> str:
        config, parser = self.config, self.args.source.parser
        command = ["sift-hf", "predict", str(self.output), *["Some text.", "Another text."][: config.num_texts]]
        if config.needs_graphs and not config.parser_config:  # graphs must come as they did in training
            command[3:] = ["--file", str(next(reversed(self.args.source.files.values()), "FILE"))]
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
            write_json(self.output / f"{stage}_results.json", {**metrics, "format_version": RESULTS_FORMAT_VERSION})
