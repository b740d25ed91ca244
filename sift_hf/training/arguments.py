"""The `TrainingArguments` that finetuning and parser training share."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments

from ..hub.pushing import require_token
from ..modeling.cpu_precision import has_bfloat16
from ..modeling.errors import InputError, excerpt
from ..modeling.modeling_sift import NO_FSDP
from ..options import option
from .runs import resumed_settings
from .study_folders import shared_settings

logger = logging.getLogger(__name__)

BF16_HELP = "Train in bfloat16. Default: where the hardware has it, or as the run or study in --output_dir began."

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
# The Trainer would meet a smaller value late, and with a traceback.
_LEAST = {
    **dict.fromkeys(["per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps"], 1),
    **dict.fromkeys(
        ["learning_rate", "head_learning_rate", "weight_decay", "num_train_epochs", "seed", "data_seed"], 0
    ),
}


def choose_bf16(args: TrainingArguments) -> bool:
    """For `JobArguments` without --bf16."""
    if args.fp16 or args.deepspeed or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no":
        return False
    begun = resumed_settings(args) or shared_settings(Path(args.output_dir or "trainer_output"))
    if "bf16" in begun:
        return begun["bf16"]
    accelerator = None if args.use_cpu else torch.accelerator.current_accelerator(check_available=True)
    return has_bfloat16(accelerator or torch.device("cpu"))


def describe_bf16(args: TrainingArguments) -> str:
    """One line, for a job that trains in bfloat16 without having been asked to."""
    if has_bfloat16(args.device):
        hardware = "processor" if args.device.type == "cpu" else "GPU"
        return f"Training in bfloat16, which this {hardware} has natively; --bf16 false turns it off."
    return "Training goes on in bfloat16, as it began, though this hardware is slow at it."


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
