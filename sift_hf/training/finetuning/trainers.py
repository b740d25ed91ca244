"""The Trainers of the main job: for a classifier, and for one that is mixed with a matcher."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import EarlyStoppingCallback
from transformers.trainer_utils import TrainOutput

from ..trainer import JobTrainer
from .linear_heads import MixFit

# At the encoder's rate, these new vectors would hardly move. A verifier's must grow as large as a word's embedding.
_MARKS_LEARNING_RATE, _VERIFIER_MARKS_LEARNING_RATE = 1e-3, 1.5e-2


class ClassifierTrainer(JobTrainer):
    def create_optimizer(self, model: torch.nn.Module | None = None) -> torch.optim.Optimizer:
        is_new = self.optimizer is None
        optimizer, bare = super().create_optimizer(model), self.accelerator.unwrap_model(self.model)
        if is_new and bare.marks is not None:
            for group in optimizer.param_groups:
                group["params"] = [parameter for parameter in group["params"] if parameter is not bare.marks.weight]
            rate = _VERIFIER_MARKS_LEARNING_RATE if bare.config.is_verifier else _MARKS_LEARNING_RATE
            optimizer.add_param_group({"params": [bare.marks.weight], "lr": rate, "weight_decay": 0.0})
        return optimizer

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        # Resumed from the checkpoint at which it stopped early, the Trainer would train on.
        stoppers = [found for found in self.callback_handler.callbacks if isinstance(found, EarlyStoppingCallback)]
        if not any(0 < found.early_stopping_patience <= found.early_stopping_patience_counter for found in stoppers):
            super()._run_epoch(*args, **kwargs)

    def get_eval_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        with self._every_row_in_order():
            return super().get_eval_dataloader(*args, **kwargs)

    def get_test_dataloader(self, *args: Any, **kwargs: Any) -> Any:
        with self._every_row_in_order():
            return super().get_test_dataloader(*args, **kwargs)

    @contextmanager
    def _every_row_in_order(self) -> Iterator[None]:
        """The Trainer applies these two settings of training to validation and test rows too."""
        args = self.args
        for_training = args.dataloader_drop_last, args.train_sampling_strategy
        args.dataloader_drop_last, args.train_sampling_strategy = False, "sequential"
        try:
            yield
        finally:
            args.dataloader_drop_last, args.train_sampling_strategy = for_training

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


class MatchedTrainer(ClassifierTrainer):
    """Fits the mix again whenever the model is scored or saved after a step."""

    mix_fit: MixFit
    _mix_is_stale = False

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

    def save_model(self, *args: Any, **kwargs: Any) -> None:
        self._refit_mix()
        super().save_model(*args, **kwargs)

    def _refit_mix(self) -> None:
        if not self._mix_is_stale:
            return
        self._mix_is_stale = False
        self.model.mix.set(encoder_weight=1.0, matcher_weight=0.0)
        with torch.random.fork_rng(devices=[]):  # how often this happens must not change the training
            output = super().evaluation_loop(self.get_test_dataloader(self.mix_fit.dataset), "Mixing")
        self.callback_handler.on_predict(self.args, self.state, self.control, output.metrics)  # ends the progress bar
        self.model.mix.set(*self.mix_fit.weights(output.predictions))
