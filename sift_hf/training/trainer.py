"""The stock Trainer, with a learning rate for the head, whole saves, and pushes that hold only the model."""

import logging
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import ModelCard
from tqdm.auto import tqdm
from transformers import ProgressCallback, Trainer, TrainerState, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME, TRAINING_ARGS_NAME

from ..console import print_above_bars
from ..hub.pushing import Repository, files_to_push
from ..modeling.checkpoint_saving import saving_model
from ..modeling.errors import InputError
from ..options import join_command
from .arguments import (
    JobArguments,
    describe_bf16,
)
from .checkpoints import COMPLETE, Checkpoints, Resuming, portable_state
from .runs import RunFolder

logger = logging.getLogger(__name__)

_MAX_OVERFLOWS = 50  # steps in a row, in which fp16's scaler is still looking for its scale


class JobTrainer(Trainer):
    args: JobArguments
    took_steps = False
    _last_batch: Any = None
    _overflows = 0

    def __init__(self, model: torch.nn.Module, args: JobArguments, *others: Any, **options: Any) -> None:
        # The Trainer would push the whole folder, and delete old checkpoints before the new one is whole.
        stock_args = copy(args)
        stock_args.push_to_hub, stock_args.hub_token, stock_args.save_total_limit = False, None, None
        self.repository = None
        self.published_name = args.hub_model_id or Path(str(args.output_dir)).resolve().name
        if args.push_to_hub and args.process_index == 0:
            self.repository = Repository(self.published_name, args.hub_token, args.hub_private_repo, args.hub_revision)
            self.published_name = self.repository.name
        super().__init__(model, stock_args, *others, **options)
        self._checkpoints = Checkpoints(args.save_total_limit, self.repository)
        self._resuming = Resuming()
        self.callback_handler.callbacks[:0] = [self._resuming, self._checkpoints]  # before those that log or copy

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        self._resuming.checkpoint = self._checkpoints.last = resume_from_checkpoint
        for note in (self.args.device_note, self.args.chose_bf16 and describe_bf16(self.args)):
            if note and self.args.should_save:
                logger.info(note)
        output = super().train(resume_from_checkpoint, *args, **kwargs)
        self._stop_unless_finite()
        return output

    def training_step(self, model: torch.nn.Module, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        self._last_batch = dict(inputs)
        loss = super().training_step(model, inputs, *args, **kwargs)
        self._overflows = 0 if loss.isfinite() else self._overflows + 1
        if self._overflows > (_MAX_OVERFLOWS if self.args.fp16 else 0):
            raise self._diverged("loss is")
        return loss

    @torch.no_grad()
    def _stop_unless_finite(self) -> None:
        """Before anything is saved. The last update can leave weights that are finite, and too large to use."""
        if not all(weight.isfinite().all() for weight in self.model.parameters() if weight.requires_grad):
            raise self._diverged("weights are")
        if self._last_batch is not None:
            was_training = self.model.training
            loss = self.model.eval()(**self._prepare_inputs(self._last_batch))["loss"]
            self.model.train(was_training)
            if not loss.isfinite():
                raise self._diverged("loss is")

    def _diverged(self, what: str) -> InputError:
        kept = self._checkpoints.last
        return InputError(
            f"training diverged at step {self.state.global_step}: the {what} NaN or infinite, so no model is saved. "
            + (f"The last good checkpoint is {kept}. " if kept else "")
            + "Train again with a lower --learning_rate"
        )

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        # Resumed from the very last checkpoint, the Trainer would take one step more.
        if self.state.global_step < self.state.max_steps:
            self.took_steps = True
            super()._run_epoch(*args, **kwargs)

    def create_optimizer(self, model: torch.nn.Module | None = None) -> torch.optim.Optimizer:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if is_new and self.args.head_learning_rate is not None:
            encoder = {id(parameter) for parameter in self.accelerator.unwrap_model(self.model).base_model.parameters()}
            for group in list(optimizer.param_groups):
                head = [parameter for parameter in group["params"] if id(parameter) not in encoder]
                group["params"] = [parameter for parameter in group["params"] if id(parameter) in encoder]
                optimizer.add_param_group({**group, "params": head, "lr": self.args.head_learning_rate})
        return optimizer

    def save_model(self, output_dir: str | None = None, *_: Any, **__: Any) -> None:
        """The model and its processor as one, in a checkpoint or in --output_dir."""
        self._stop_unless_finite()
        folder = Path(output_dir or str(self.args.output_dir))
        if not self.args.should_save:
            super().save_model(str(folder))
            return
        self._checkpoints.wait_for_push()
        (folder / COMPLETE).unlink(missing_ok=True)
        with saving_model(folder, is_retrained=self.took_steps or not self._resuming.checkpoint) as new:
            super().save_model(str(new))
            (new / TRAINING_ARGS_NAME).unlink()  # a pickle that names local folders, and that nothing reads
            if output_dir is None:
                (new / TRAINER_STATE_NAME).write_bytes(portable_state(self.state))

    def save_locally(self) -> None:
        """The final model takes the place of an earlier one, whose card and results go with it."""
        self._last_batch = None  # training has checked it, and the model may have changed its shape since
        self.save_model()

    def publish(self, run: RunFolder, card: ModelCard) -> None:
        """Finish the run with its card, then push the model if asked to. A failed push changes nothing locally."""
        if not self.is_world_process_zero():
            return
        run.finish(card)
        if self.repository:
            retry = ["sift-hf", "push", str(run.path), self.published_name]
            retry += ["--revision", self.args.hub_revision] if self.args.hub_revision else []
            note = f"The result is whole in {run.path}; to try again: {join_command(retry)}"
            self.repository.push(files_to_push(run.path), note, commit_message="End of training")


class Progress(ProgressCallback):
    """With `metrics`, each loss and evaluation that the Trainer logs gets a line. Without, the bar leaves no trace."""

    def __init__(self, description: str, metrics: Sequence[str] = ()) -> None:
        super().__init__()
        self.description, self.metrics = description, metrics

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, *_: Any, **__: Any) -> None:
        self.current_step = state.global_step
        if state.is_world_process_zero:
            steps = {"initial": state.global_step, "total": state.max_steps, "unit": " steps"}
            self.training_bar = tqdm(desc=self.description, leave=bool(self.metrics), dynamic_ncols=True, **steps)

    def on_prediction_step(
        self, args: TrainingArguments, state: TrainerState, *_: Any, eval_dataloader: Any = None, **__: Any
    ) -> None:
        self.prediction_bar: Any
        if state.is_world_process_zero:
            if self.prediction_bar is None:
                self.prediction_bar = tqdm(desc="Scoring", total=len(eval_dataloader), leave=False, delay=2)
            self.prediction_bar.update()

    def on_log(
        self, args: TrainingArguments, state: TrainerState, *_: Any, logs: Mapping[str, float], **__: Any
    ) -> None:
        if self.training_bar is None or not self.metrics:
            return
        scores = {name: logs[f"eval_{name}"] for name in ("loss", *self.metrics) if f"eval_{name}" in logs}
        place = f"Step {state.global_step:,}, epoch {state.epoch:.3g}"
        if scores:
            print_above_bars(f"{place}: validation {list_scores(scores)}")
        elif "loss" in logs:
            print_above_bars(f"{place}: training loss {logs['loss']:.4f}")


def list_scores(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in scores.items())
