"""A run's checkpoints: each is marked as whole, with how it was trained, before it is pushed or replaces others."""

import json
import logging
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerState
from transformers.trainer import TRAINER_STATE_NAME

from ..modeling.checkpoint_files import CARD, RUN_FILE
from ..modeling.checkpoint_migration import missing_fields
from ..modeling.errors import at
from ..modeling.hub_markdown import public_name
from ..modeling.hub_push import HubError, Repository, files_to_push
from ..preprocessing.output import write_json

logger = logging.getLogger(__name__)

COMPLETE = "_complete"  # written once every process has saved its part; it holds the run's record
_STATE_FILES = ("optimizer.pt", "scheduler.pt", "scaler.pt", "rng_state*.pth", COMPLETE)


class Checkpoints(TrainerCallback):
    def __init__(self, limit: int | None, repository: Repository | None) -> None:
        self.limit, self.repository = limit, repository
        self.last: Path | str | None = None
        self._push: Future[str] | None = None

    def on_save(self, args: Any, state: TrainerState, *_: Any, model: Any, **__: Any) -> None:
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
            files[CARD] = str(model.card(self.repository.name)).encode()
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
        return record | missing_fields("run", record)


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
