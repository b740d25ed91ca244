"""Going on from a checkpoint: a changed setting either takes effect, or is refused."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch.optim.lr_scheduler import LambdaLR
from transformers import TrainerCallback, TrainerState
from transformers.trainer import SCHEDULER_NAME, TRAINER_STATE_NAME

from ..modeling.checkpoint_files import RUN_FILE
from ..modeling.errors import InputError
from ..modeling.hub_damage import refuse_damaged
from .changes import list_changed_details, list_changes
from .checkpoints import portable, record_of

# No restored state holds these, and they do not move the run's place in its rows.
_CHANGEABLE = (
    "num_train_epochs max_steps warmup_steps max_grad_norm label_smoothing_factor neftune_noise_alpha "
    "bf16 tf32 bf16_full_eval fp16_full_eval ignore_data_skip"
).split()


def changes_since(record: Mapping[str, Any], settings: dict[str, Any], details: dict[str, Any]) -> list[str]:
    return list_changes(record["settings"], settings) + list_changed_details(record["details"], details)


def refuse_unless_resumable(checkpoint: Path, args: Any, settings: dict[str, Any], details: dict[str, Any]) -> None:
    refuse_damaged(checkpoint)
    if obstacle := _obstacle(checkpoint, args, settings, details):
        raise InputError(
            f"cannot resume from {checkpoint}: {obstacle}. To begin a new run from its weights, give it as "
            "--model_name_or_path (for a parser, --start_from), with another --output_dir."
        )


def _obstacle(checkpoint: Path, args: Any, settings: dict[str, Any], details: dict[str, Any]) -> str | None:
    record = record_of(checkpoint)
    if record is None:
        return f"nothing says how it was trained, unless its run's {RUN_FILE} is beside it"
    recorded = {"settings": portable(_fixed(record["settings"])), "details": record["details"]}
    if changes := changes_since(recorded, portable(_fixed(settings)), _fixed(details)):
        return f"it was trained with another {'; another '.join(changes)}"
    if not (checkpoint / SCHEDULER_NAME).exists() and not args.deepspeed:
        return "it has no optimiser's state, as after --save_only_model"
    state = TrainerState.load_from_json(str(checkpoint / TRAINER_STATE_NAME))
    is_shortened = any(record["settings"].get(name) != settings[name] for name in ("max_steps", "num_train_epochs"))
    is_past = state.global_step > args.max_steps if args.max_steps > 0 else state.epoch > args.num_train_epochs
    if is_shortened and is_past:
        return f"at step {state.global_step}, it is past the end of this run"
    if args.load_best_model_at_end and state.best_global_step and not _best_checkpoint(checkpoint, state):
        return f"the best model so far, checkpoint-{state.best_global_step}, is not beside it"
    return None


def _fixed(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _CHANGEABLE}


def _best_checkpoint(checkpoint: Path, state: TrainerState) -> str | None:
    """The state names it by a path that is wrong once the checkpoints have been moved."""
    if state.best_global_step == state.global_step:
        return str(checkpoint)
    places = (checkpoint.parent / f"checkpoint-{state.best_global_step}", state.best_model_checkpoint)
    return next((str(place) for place in places if place and Path(place).is_dir()), None)


class Resuming(TrainerCallback):
    """Puts this run's settings back, where the Trainer has just restored the checkpoint's."""

    checkpoint: str | None = None

    def on_train_begin(self, args: Any, state: TrainerState, *_: Any, lr_scheduler: Any, **__: Any) -> None:
        if not self.checkpoint:
            return
        state.compute_steps(args, state.max_steps)  # how often it logs, evaluates and saves
        if state.best_global_step:
            state.best_model_checkpoint = _best_checkpoint(Path(self.checkpoint), state)
        if isinstance(lr_scheduler, LambdaLR):  # the first step would still have the old schedule's rate
            lr_scheduler.last_epoch -= 1
            lr_scheduler.step()
