"""The stock Trainer, with a learning rate for the head, whole saves, and pushes that hold only the model."""

import logging
import os
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import ModelCard
from transformers import Trainer, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME, TRAINING_ARGS_NAME

from ..modeling.checkpoint_saving import saving_model
from ..modeling.errors import InputError, excerpt
from ..modeling.hub_push import Repository, files_to_push, require_token
from ..modeling.modeling_sift import NO_FSDP
from .checkpoints import COMPLETE, Checkpoints, portable_state
from .options import option
from .precision import BF16_HELP, choose_bf16, describe_bf16
from .resuming import Resuming
from .runs import RunFolder
from .shell import join_command

logger = logging.getLogger(__name__)

_UPDATE_OPTIONS = (
    "learning_rate head_learning_rate num_train_epochs max_steps per_device_train_batch_size "
    "gradient_accumulation_steps world_size warmup_steps weight_decay lr_scheduler_type optim bf16 fp16 seed data_seed "
    "adam_beta1 adam_beta2 adam_epsilon max_grad_norm label_smoothing_factor dataloader_drop_last"
).split()
# These decide the updates too, but are recorded only when they are set.
_RARE_UPDATE_OPTIONS = {
    "train_sampling_strategy": "random",
    **dict.fromkeys(["lr_scheduler_kwargs", "optim_args", "neftune_noise_alpha"]),
}
# These can change the result too. Release 0.1.0 did not record them, so they are kept apart.
_DETAIL_OPTIONS = (
    "tf32 bf16_full_eval fp16_full_eval optim_target_modules auto_find_batch_size ignore_data_skip length_column_name "
    "dataloader_in_order load_best_model_at_end"
).split()
_SELECTION_OPTIONS = "metric_for_best_model greater_is_better eval_strategy eval_steps eval_delay".split()
LONGEST_WAIT_SECONDS = 7 * 24 * 3600  # one process encodes the rows, however many, while the others wait
_MAX_OVERFLOWS = 50  # steps in a row, in which fp16's scaler is still looking for its scale
# The Trainer would meet a smaller value late, and with a traceback.
_LEAST = {
    **dict.fromkeys(["per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps"], 1),
    **dict.fromkeys(
        ["learning_rate", "head_learning_rate", "weight_decay", "num_train_epochs", "seed", "data_seed"], 0
    ),
}


@dataclass
class JobArguments(TrainingArguments):
    """The `TrainingArguments` that finetuning and parser training share."""

    bf16: bool | None = option(None, BF16_HELP, nargs="?", const=True)
    head_learning_rate: float | None = option(None, "For everything but the encoder. Default: --learning_rate.")
    overwrite_output_dir: bool = option(False, "Replace the run that --output_dir holds.")
    ddp_timeout: int = option(LONGEST_WAIT_SECONDS, "How long a process waits for the others, in seconds.")
    save_total_limit: int | None = option(2, "How many checkpoints to keep.")

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (getattr(self, name) or 0) < least:
                raise InputError(f"--{name} must be at least {least}, not {getattr(self, name)}")
        if self.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true":
            raise InputError(NO_FSDP)
        if not torch.accelerator.is_available():
            self.use_cpu = True  # or --bf16 is refused, and several processes do not find each other
        self.chose_bf16 = self.bf16 is None and self.trains and choose_bf16(self)
        self.bf16 = self.bf16 or self.chose_bf16
        super().__post_init__()
        if self.use_cpu and os.environ.get("ACCELERATE_USE_CPU") == "False" and torch.get_num_threads() == 1:
            logger.warning(
                "This process has one CPU thread. To use every core, start it with `accelerate launch --cpu`."
            )
        if self.push_to_hub:
            require_token(self.hub_token)

    @property
    def trains(self) -> bool:
        return True

    @property
    def n_gpu(self) -> int:
        """One to a process. With more, the Trainer multiplies the batch by their number, and skips autocast."""
        return min(super().n_gpu, 1)

    @property
    def device_note(self) -> str | None:
        """What a user with several GPUs needs to know."""
        if self.world_size > 1 and not self.accelerator_config.split_batches:
            batch = self.per_device_train_batch_size * self.gradient_accumulation_steps
            return f"A step's batch is {batch * self.world_size}: {batch} in each of {self.world_size} processes."
        if (count := super().n_gpu) > 1:
            return (
                f"Training on one of {count} GPUs. To use all, start with `accelerate launch --multi_gpu`, and divide "
                f"--per_device_train_batch_size by {count} to keep the batch as it is."
            )
        return None

    def refuse_in_study(self, command: str) -> None:
        """A study keeps scores and no weights, and trains one model after another."""
        for name in ("push_to_hub", "resume_from_checkpoint", "load_best_model_at_end", "overwrite_output_dir"):
            if getattr(self, name):
                raise InputError(f"{command} takes no --{name}: it keeps every finished run's scores, and no weights")
        if self.world_size > 1:
            raise InputError(f"{command} runs in one process; start it without a launcher")

    def check_best_metric(self, names: Sequence[str]) -> None:
        """The Trainer would notice a wrong name only at its first evaluation."""
        asked = self.metric_for_best_model
        if asked is not None and asked.removeprefix("eval_") not in names:
            raise InputError(f"--metric_for_best_model {asked} is not among the metrics: {excerpt(list(names), 300)}")

    @property
    def update_settings(self) -> dict[str, Any]:
        """What decides the updates."""
        values = {name: getattr(self, name) for name in _UPDATE_OPTIONS}
        for name, default in _RARE_UPDATE_OPTIONS.items():
            if (getattr(self, name) or None) != default:
                values[name] = getattr(self, name)
        return {name: getattr(value, "value", value) for name, value in values.items()}

    @property
    def follows_validation(self) -> bool:
        """Whether the validation scores have a part in the result."""
        return self.load_best_model_at_end or self.lr_scheduler_type in ("reduce_lr_on_plateau", "greedy")

    @property
    def update_details(self) -> dict[str, Any]:
        names = _DETAIL_OPTIONS + _SELECTION_OPTIONS if self.follows_validation else _DETAIL_OPTIONS
        values = {name: getattr(self, name) for name in names}
        values["split_batches"] = self.accelerator_config.split_batches
        values["use_seedable_sampler"] = self.accelerator_config.use_seedable_sampler
        return {name: getattr(value, "value", value) for name, value in values.items()}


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
