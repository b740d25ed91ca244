"""A run's checkpoints. Each is marked as whole, and on resuming a changed setting takes effect or is refused."""

import json
import logging
import shutil
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch.optim.lr_scheduler import LambdaLR
from transformers import TrainerCallback, TrainerState, TrainingArguments
from transformers.trainer import SCHEDULER_NAME, TRAINER_STATE_NAME

from ..hub.cards import default_card
from ..hub.pushing import HubError, Repository, files_to_push
from ..modeling.checkpoint_damage import refuse_damaged
from ..modeling.checkpoint_files import CARD, RUN_FILE
from ..modeling.checkpoint_names import public_name
from ..modeling.errors import InputError, at
from ..modeling.modeling_sift import SemanticGraphForSequenceClassification
from ..preprocessing.output import write_json
from .records import RUN_FORMAT, list_changed_details, list_changes

logger = logging.getLogger(__name__)


COMPLETE = "_complete"  # written once every process has saved its part; it holds the run's record
_STATE_FILES = ("optimizer.pt", "scheduler.pt", "scaler.pt", "rng_state*.pth", COMPLETE)

# No restored state holds these, and they do not move the run's place in its rows.
_CHANGEABLE = (
    "num_train_epochs max_steps warmup_steps max_grad_norm label_smoothing_factor neftune_noise_alpha "
    "bf16 tf32 bf16_full_eval fp16_full_eval ignore_data_skip"
).split()


class Checkpoints(TrainerCallback):
    def __init__(self, limit: int | None, repository: Repository | None) -> None:
        self.limit, self.repository = limit, repository
        self.last: Path | str | None = None
        self._push: Future[str] | None = None

    def on_save(
        self,
        args: TrainingArguments,
        state: TrainerState,
        *_: Any,
        model: SemanticGraphForSequenceClassification,
        **__: Any,
    ) -> None:
        args.distributed_state.wait_for_everyone()
        folder = Path(args.output_dir)
        self.last = checkpoint = folder / f"checkpoint-{state.global_step}"
        if not args.should_save:
            return
        record = read_record(folder)
        write_json(checkpoint / COMPLETE, record and {**record, "settings": portable(record["settings"])})
        if self.limit and self.limit > 0:
            kept = {checkpoint, folder / f"checkpoint-{state.best_global_step}"} & set(checkpoints_in(folder))
            others = [path for path in reversed(checkpoints_in(folder)) if path not in kept]
            for path in others[max(self.limit - len(kept), 0) :]:
                remove_checkpoint(path)
        if self.repository and args.hub_strategy != "end":
            files = files_to_push(checkpoint)
            if args.hub_strategy != "every_save":
                place = "last-checkpoint" if args.hub_strategy == "checkpoint" else checkpoint.name
                states = {path.name: path for pattern in _STATE_FILES for path in checkpoint.glob(pattern)}
                to_resume = {**files, **states, TRAINER_STATE_NAME: portable_state(state)}
                files |= {f"{place}/{name}": content for name, content in to_resume.items()}
            files[CARD] = str(default_card(model.config, self.repository.name)).encode()
            message = f"Training in progress, step {state.global_step}"
            self._push = ThreadPoolExecutor(1).submit(self.repository.push, files, commit_message=message)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self.wait_for_push()

    def wait_for_push(self) -> None:
        """Before the next save, which may delete the files that are being sent."""
        push, self._push = self._push, None
        try:
            if push:
                push.result()
        except HubError as error:
            logger.warning("A checkpoint is saved, but %s", error)


def checkpoints_in(folder: Path) -> list[Path]:
    return sorted((path for path in folder.glob("checkpoint-*") if step_of(path) >= 0 and path.is_dir()), key=step_of)


def step_of(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix("checkpoint-")
    return int(number) if number.isdecimal() else -1


def is_complete(checkpoint: Path) -> bool:
    """A checkpoint from another program has no mark; the Trainer writes its state last."""
    return (checkpoint / (COMPLETE if read_record(checkpoint.parent) else TRAINER_STATE_NAME)).is_file()


def remove_checkpoint(checkpoint: Path) -> None:
    (checkpoint / COMPLETE).unlink(missing_ok=True)
    shutil.rmtree(checkpoint)


def read_record(folder: Path, name: str = RUN_FILE) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / name).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    if not (isinstance(record, dict) and {"finished", "settings"} <= record.keys()):
        return None
    with at(folder / name):
        return record | RUN_FORMAT.missing_fields(record)


def record_of(checkpoint: Path) -> dict[str, Any] | None:
    """Release 0.1.0 kept it only in the run's folder."""
    return read_record(checkpoint, COMPLETE) or read_record(checkpoint.resolve().parent)


def portable(value: Any) -> Any:
    """Settings that name files without their folders. The details tell whether their content is the same."""
    if isinstance(value, dict):
        return {name: portable(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(portable, value))
    return public_name(value) if isinstance(value, str) else value


def portable_state(state: TrainerState) -> bytes:
    best = state.best_model_checkpoint
    return json.dumps({**asdict(state), "best_model_checkpoint": best and Path(best).name}, indent=2).encode()


def changes_since(record: Mapping[str, Any], settings: dict[str, Any], details: dict[str, Any]) -> list[str]:
    return list_changes(record["settings"], settings) + list_changed_details(record["details"], details)


def refuse_unless_resumable(
    checkpoint: Path, args: TrainingArguments, settings: dict[str, Any], details: dict[str, Any]
) -> None:
    refuse_damaged(checkpoint)
    if reason := _why_not_resumable(checkpoint, args, settings, details):
        raise InputError(
            f"cannot resume from {checkpoint}: {reason}. To begin a new run from its weights, give it as "
            "--model_name_or_path (for a parser, --start_from), with another --output_dir."
        )


def _why_not_resumable(
    checkpoint: Path, args: TrainingArguments, settings: dict[str, Any], details: dict[str, Any]
) -> str | None:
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

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, *_: Any, lr_scheduler: Any, **__: Any
    ) -> None:
        if not self.checkpoint:
            return
        state.compute_steps(args, state.max_steps)  # how often it logs, evaluates and saves
        if state.best_global_step:
            state.best_model_checkpoint = _best_checkpoint(Path(self.checkpoint), state)
        if isinstance(lr_scheduler, LambdaLR):  # the first step would still have the old schedule's rate
            lr_scheduler.last_epoch -= 1
            lr_scheduler.step()
