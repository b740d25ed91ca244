"""The Trainers of the main job: for the papers' models, for the matcher, and for a model that has both."""

import logging
import time
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import EarlyStoppingCallback
from transformers.trainer_utils import TrainOutput

from ..jobs.trainer import JobTrainer
from ..modeling.errors import InputError
from ..preprocessing.columns.access import read_column
from ..preprocessing.columns.labels import LabelSet
from .class_weights import BalancedWeights
from .matcher_fit import LinearModel, choose_penalty, count_matrix, fit_matcher, target_matrix
from .mix_fit import fit_mix

logger = logging.getLogger(__name__)

_MARKS_LEARNING_RATE = 1e-3  # at the encoder's rate, these new vectors would hardly move


class ClassifierTrainer(JobTrainer):
    class_weights: BalancedWeights | None = None

    def balance_classes(self, encoded_labels: list[Any]) -> None:
        labels = LabelSet.of_config(self.model.config)
        self.class_weights = BalancedWeights(target_matrix(encoded_labels, labels), labels.problem_type)
        self.model.loss = self.class_weights.loss

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        # Resumed from the checkpoint at which it stopped early, the Trainer would train on.
        stoppers = [found for found in self.callback_handler.callbacks if isinstance(found, EarlyStoppingCallback)]
        if not any(0 < found.early_stopping_patience <= found.early_stopping_patience_counter for found in stoppers):
            super()._run_epoch(*args, **kwargs)

    def _get_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        # The Trainer would drop the last validation and test rows too.
        drop_last = self.args.dataloader_drop_last
        self.args.dataloader_drop_last = drop_last and kwargs.get("is_training", False)
        try:
            return super()._get_dataloader(*args, **kwargs)
        finally:
            self.args.dataloader_drop_last = drop_last

    def _get_eval_sampler(self, eval_dataset: Any) -> Any:
        # When it trains on groups of similar length, the Trainer would shuffle the predictions too.
        return torch.utils.data.SequentialSampler(eval_dataset)

    def prediction_step(self, *args: Any, **kwargs: Any) -> Any:
        """Unless bfloat16 was asked for, scores and predictions are those that the saved model gives."""
        if not (self.args.chose_bf16 and hasattr(self.model, "_original_forward")):
            return super().prediction_step(*args, **kwargs)
        with_autocast, self.model.forward = self.model.forward, self.model._original_forward  # as Accelerate names it
        try:
            return super().prediction_step(*args, **kwargs)
        finally:
            self.model.forward = with_autocast

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        # The stock loss averages batches, so it counts the rows that are repeated to fill each process's last one.
        output = super().evaluation_loop(*args, **kwargs)
        name = f"{kwargs.get('metric_key_prefix', 'eval')}_loss"
        if name in output.metrics and output.predictions is not None:
            logits, labels = torch.from_numpy(output.predictions), torch.from_numpy(output.label_ids)
            output.metrics[name] = self.model.loss(logits, labels).item()
        return output


class MatcherTrainer(ClassifierTrainer):
    """The matcher's loss is convex, so one solve takes the place of epochs, learning rates and checkpoints."""

    def train(self, *_: Any, **__: Any) -> TrainOutput:
        logger.info("The matcher reads whole texts and is fitted in one solve, so no optimiser flag plays a part.")
        started, rows = time.monotonic(), _Rows(self)
        fitted = rows.fit(slice(None))
        _copy_into(self.model.matcher, fitted)
        self.took_steps = True
        logits, labels = torch.from_numpy(fitted.logits(rows.counts)), torch.tensor(rows.labels)
        loss = self.model.loss(logits, labels).item()
        return TrainOutput(0, loss, {"train_runtime": time.monotonic() - started, "train_loss": loss})


class MatchedTrainer(ClassifierTrainer):
    """Keeps some training rows from the encoder. On those it fits the mix, whenever the model is scored or saved."""

    train_dataset: Dataset
    _mix_is_stale = False

    def hold_out(self, held_out: set[int]) -> None:
        """Fit the matcher on all training rows, and leave the encoder those that are not `held_out`."""
        dataset, rows = self.train_dataset, _Rows(self)
        mixing, others = sorted(held_out), [row for row in range(len(dataset)) if row not in held_out]
        self.train_dataset, self._mixing_rows = dataset.select(others), dataset.select(mixing)
        self._targets, self._weights = rows.targets[mixing], rows.weights[mixing]
        self._matcher_logits = rows.fit(others).logits(rows.counts[mixing])
        _copy_into(self.model.matcher, rows.fit(slice(None)))
        logger.info("The encoder trains on %d rows; %d more weigh it against the matcher.", len(others), len(mixing))

    def create_optimizer(self, model: torch.nn.Module | None = None) -> torch.optim.Optimizer:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if is_new and (marks := self.accelerator.unwrap_model(self.model).marks) is not None:
            for group in optimizer.param_groups:
                group["params"] = [parameter for parameter in group["params"] if parameter is not marks.weight]
            optimizer.add_param_group({"params": [marks.weight], "lr": _MARKS_LEARNING_RATE, "weight_decay": 0.0})
        return optimizer

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        self._mix_is_stale = True
        output = super().train(*args, **kwargs)
        self._refit_mix()
        weights = {f"mix_{name}": weight.item() for name, weight in self.model.mix.named_buffers()}
        return output._replace(metrics={**output.metrics, **weights})

    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        self._mix_is_stale = True
        return super().training_step(*args, **kwargs)

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        self._refit_mix()
        return super().evaluation_loop(*args, **kwargs)

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        self._refit_mix()
        super()._save_checkpoint(*args, **kwargs)

    def _refit_mix(self) -> None:
        if not self._mix_is_stale:
            return
        self._mix_is_stale = False
        self.model.mix.set(encoder_weight=1.0, matcher_weight=0.0)
        with torch.random.fork_rng(devices=[]):  # how often this happens must not change the training
            output = super().evaluation_loop(self.get_test_dataloader(self._mixing_rows), "Mixing")
        self.callback_handler.on_predict(self.args, self.state, self.control, output.metrics)  # ends the progress bar
        problem_type = self.model.config.problem_type
        self.model.mix.set(
            *fit_mix(output.predictions, self._matcher_logits, self._targets, problem_type, self._weights)
        )


def trainer_class(config: Any) -> type[ClassifierTrainer]:
    if config.variant_spec.has_matcher:
        return MatcherTrainer
    return MatchedTrainer if config.graph_matching else ClassifierTrainer


class _Rows:
    """Encoded training rows, as the matcher's fit takes them."""

    def __init__(self, trainer: ClassifierTrainer) -> None:
        dataset, label_set = trainer.train_dataset, LabelSet.of_config(trainer.model.config)
        self.labels, self.problem_type = list(read_column(dataset, "labels")), label_set.problem_type
        self.counts = count_matrix(read_column(dataset, "match_evidence"), len(trainer.model.matcher.weight))
        if self.counts.nnz == 0:
            raise InputError("matching finds nothing to weigh in any training pair: their graphs are empty, or nearly")
        self.targets = target_matrix(self.labels, label_set)
        balanced = trainer.class_weights
        self.weights = balanced.of(self.targets) if balanced else np.ones((len(self.targets), 1))
        self.penalty = choose_penalty(self.counts, self.targets, self.problem_type, self.weights)

    def fit(self, rows: list[int] | slice) -> LinearModel:
        return fit_matcher(self.counts[rows], self.targets[rows], self.problem_type, self.penalty, self.weights[rows])


def _copy_into(matcher: torch.nn.Module, fitted: LinearModel) -> None:
    matcher.load_state_dict({name: torch.from_numpy(np.asarray(value)) for name, value in fitted._asdict().items()})
