"""The stock Trainer, with a learning rate for the head, checkpoints that say when they are whole, and a safe push."""

import logging
import os
from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from huggingface_hub import HfApi, ModelCard
from transformers import Trainer, TrainingArguments
from transformers.trainer_utils import rotate_checkpoints

from ..modeling.errors import InputError, excerpt
from ..modeling.hub import ensure_branch, hub_errors, require_token
from ..modeling.markdown import public_name
from ..modeling.modeling_sift import NO_FSDP
from .flags import option
from .runs import CHECKPOINT_COMPLETE, RunFolder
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
_PATH_OPTIONS = ("output_dir", "logging_dir", "run_name", "resume_from_checkpoint", "deepspeed")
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

    head_learning_rate: float | None = option(None, "For everything but the encoder. Default: --learning_rate.")
    overwrite_output_dir: bool = option(False, "Replace the run that --output_dir holds.")
    save_total_limit: int | None = option(2, "How many checkpoints to keep.")

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (getattr(self, name) or 0) < least:
                raise InputError(f"--{name} must be at least {least}, not {getattr(self, name)}")
        if self.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true":
            raise InputError(NO_FSDP)
        if not torch.accelerator.is_available():
            self.use_cpu = True  # or --bf16 is refused, and several processes do not find each other
        super().__post_init__()
        if self.use_cpu and os.environ.get("ACCELERATE_USE_CPU") == "False" and torch.get_num_threads() == 1:
            logger.warning(
                "This process has one CPU thread. To use every core, start it with `accelerate launch --cpu`."
            )
        if self.push_to_hub:
            require_token(self.hub_token)

    def __getstate__(self) -> dict[str, Any]:
        """The Trainer pickles its arguments into every checkpoint and pushes them, so no secret or folder is kept."""
        paths = {
            name: Path(value).name
            for name, value in vars(self).items()
            if name in _PATH_OPTIONS and isinstance(value, str)
        }
        return {**vars(self), **paths, "hub_token": None}

    def __copy__(self) -> Self:
        """A copy, unlike a pickle, is whole."""
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy(self)
        twin.__dict__.update(deepcopy(vars(self), memo))
        return twin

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


class JobTrainer(Trainer):
    args: JobArguments
    took_steps = False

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

    def _save_checkpoint(self, model: torch.nn.Module, trial: Any) -> None:
        output = Path(str(self.args.output_dir))
        complete = output / f"checkpoint-{self.state.global_step}" / CHECKPOINT_COMPLETE
        if self.args.should_save:
            complete.unlink(missing_ok=True)
            if self.args.push_to_hub and hasattr(self.model, "save_code"):
                self.model.save_code(output)  # a push in mid-training takes only the weights and the config
        # The Trainer would delete old checkpoints before every process has written its part of the new one.
        limit, self.args.save_total_limit = self.args.save_total_limit, None
        try:
            super()._save_checkpoint(model, trial)
        finally:
            self.args.save_total_limit = limit
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            complete.touch()
            rotate_checkpoints(str(output), limit, self.state.best_model_checkpoint)

    def save_locally(self) -> None:
        """`save_model` would also push."""
        self.save_model(_internal_call=True)
        best = self.state.best_model_checkpoint
        self.state.best_model_checkpoint = best and Path(best).name  # this copy of the state is pushed
        self.save_state()
        self.state.best_model_checkpoint = best

    def init_hf_repo(self, *args: Any, **kwargs: Any) -> None:
        with hub_errors(self.published_name):
            super().init_hf_repo(*args, **kwargs)
            if self.is_world_process_zero():
                ensure_branch(HfApi(token=self.args.hub_token), self.published_name, self.args.hub_revision)

    @property
    def published_name(self) -> str:
        return getattr(self, "hub_model_id", None) or self.args.hub_model_id or public_name(str(self.args.output_dir))

    def publish(self, run: RunFolder, card: ModelCard) -> None:
        """Finish the run with its card, then push the folder if asked to. A failed push changes nothing in it."""
        if not self.is_world_process_zero():
            return
        card.save(run.path / "README.md")
        run.finish()
        if self.args.push_to_hub:
            command = [
                "hf",
                "upload",
                self.published_name,
                str(run.path),
                "--exclude",
                "checkpoint-*",
                "--exclude",
                "_*",
            ]
            retry = join_command(
                [*command, "--revision", self.args.hub_revision] if self.args.hub_revision else command
            )
            with hub_errors(self.published_name, f"The result is whole in {run.path}; to try again: {retry}"):
                self._finish_current_push()
                HfApi(token=self.args.hub_token).upload_folder(
                    repo_id=self.published_name,
                    folder_path=run.path,
                    commit_message="End of training",
                    ignore_patterns=["_*", "checkpoint-*"],
                    revision=self.args.hub_revision,
                )
