"""A training run's folder: what may be written there, and where an interrupted run resumes."""

import json
import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..modeling.checkpoint_migration import FORMAT_VERSIONS, missing_fields
from ..modeling.errors import InputError, at
from ..modeling.hub_damage import refuse_damaged
from ..preprocessing.output import write_json
from .changes import as_json, list_changed_details, list_changes
from .conventions import Conventions
from .locks import LOCK_FILE, lock_folder, refuse_if_locked

logger = logging.getLogger(__name__)

# Files whose names start with "_" are not pushed.
RUN_FILE = "_run.json"
CHECKPOINT_COMPLETE = "_complete"  # written once every process has saved its part
_ADVICE = "Choose another --output_dir, or pass --overwrite_output_dir."


class RunFolder:
    """Guards the `output_dir` of `JobArguments`. A run continues another only if all that decides the result is equal.

    That is `settings`, which are known at once, and the `details` that `start` gets, such as the data's hash.
    """

    def __init__(self, args: Any, settings: dict[str, Any]) -> None:
        self.path = Path(args.output_dir)
        self.args = args
        self.settings = as_json({**settings, **args.update_settings})
        self.details: dict[str, Any] = {}
        self._lock: Any = None
        if args.should_save:
            refuse_if_locked(self.path)
        self.checkpoint = self._find_checkpoint()
        if self.checkpoint:
            refuse_damaged(Path(self.checkpoint))
        resumed = _read_record(Path(self.checkpoint).parent) if self.checkpoint else None
        self.resumed_details: dict[str, Any] = resumed["details"] if resumed else {}
        self.conventions = Conventions(**resumed["conventions"]) if resumed else Conventions()

    def _find_checkpoint(self) -> str | None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--output_dir {self.path} is a file")
        asked = self._asked_checkpoint
        if asked is not None and not _is_complete(Path(asked)):
            raise InputError(
                f"--resume_from_checkpoint {asked} is not a complete checkpoint; without the flag, the last one is used"
            )
        if self.args.overwrite_output_dir or all(path.name == LOCK_FILE for path in self.path.glob("*")):
            return asked
        record = _read_record(self.path)
        if record is None or record["finished"]:
            raise InputError(f"{self.path} {'holds a finished run' if record else 'is not empty'}. {_ADVICE}")
        complete = [path for path in self._checkpoints() if _is_complete(path)]
        if not complete or self._is_here(asked):
            return asked
        if asked is not None:
            raise InputError(f"{self.path} holds another unfinished run. {_ADVICE}")
        if str(self.args.resume_from_checkpoint).lower() == "false":
            raise InputError(f"{self.path} holds an unfinished run, and --resume_from_checkpoint is false. {_ADVICE}")
        if changes := self._changes(record):
            raise InputError(
                f"{self.path} holds an unfinished run with another {'; another '.join(changes)}. {_ADVICE}"
            )
        return str(complete[-1])

    @property
    def _asked_checkpoint(self) -> str | None:
        asked = self.args.resume_from_checkpoint
        return None if str(asked).lower() in ("true", "false") else asked  # resuming is what happens anyway

    def _changes(self, record: dict[str, Any]) -> list[str]:
        return list_changes(record["settings"], self.settings) + list_changed_details(record["details"], self.details)

    def _is_here(self, checkpoint: str | None) -> bool:
        return checkpoint is not None and Path(checkpoint).resolve().parent == self.path.resolve()

    def _checkpoints(self) -> list[Path]:
        found = [path for path in self.path.glob("checkpoint-*") if path.name.removeprefix("checkpoint-").isdecimal()]
        return sorted(found, key=_step)

    def refuse_inputs(self, inputs: Iterable[str | Path], results: Sequence[str]) -> None:
        """Raise if the run would delete or replace one of its own inputs."""
        replaced = {path.resolve() for path in [*self._checkpoints(), *(self.path / name for name in results)]}
        for path in inputs:
            if Path(path).resolve() in replaced:
                raise InputError(f"this run would replace its own input {path}. Choose another --output_dir.")

    def start(self, details: dict[str, Any], stale: Sequence[str] = ()) -> None:
        """Claim the folder, and remove what would be mistaken for this run's: old checkpoints and results."""
        self.details = as_json({**details, **self.args.update_details})
        self.args.distributed_state.wait_for_everyone()
        if self.args.should_save:
            self._lock = lock_folder(self.path)
            if self._find_checkpoint() != self.checkpoint:
                raise InputError(f"another run has written to {self.path} since this one began. {_ADVICE}")
            record = _read_record(Path(self.checkpoint).parent) if self.checkpoint else None
            if changes := record and self._changes(record):  # with a checkpoint named, that is the user's choice
                logger.warning("%s was trained with another %s.", self.checkpoint, "; another ".join(changes))
            self._remove_stale(stale)
            self._write_record(finished=False)
        self.args.distributed_state.wait_for_everyone()
        if self.checkpoint:
            logger.info("Resuming from %s", self.checkpoint)

    def _remove_stale(self, names: Sequence[str]) -> None:
        resumed_step = _step(Path(str(self.checkpoint))) if self._is_here(self.checkpoint) else -1
        for path in self._checkpoints():
            if _step(path) > resumed_step or not _is_complete(path):
                shutil.rmtree(path)
        for name in names if _read_record(self.path) else []:
            if (self.path / name).is_dir():
                shutil.rmtree(self.path / name)
            (self.path / name).unlink(missing_ok=True)

    def finish(self) -> None:
        self._write_record(finished=True)

    def release(self) -> None:
        """Let other jobs into the folder. A process that ends does so anyway."""
        if self._lock is not None:
            self._lock.release()

    def _write_record(self, finished: bool) -> None:
        record = {"finished": finished, "settings": self.settings, "details": self.details}
        record["conventions"] = asdict(self.conventions)
        write_json(self.path / RUN_FILE, {"format_version": FORMAT_VERSIONS["run"], **record})


def resumed_settings(args: Any) -> dict[str, Any]:
    """Those of the run that a job with these `JobArguments` would go on with, if there is one."""
    asked, folder = args.resume_from_checkpoint, Path(args.output_dir or "trainer_output")
    if str(asked).lower() not in ("none", "true", "false"):
        folder = Path(asked).parent
    elif args.overwrite_output_dir or not any(map(_is_complete, folder.glob("checkpoint-*"))):
        return {}
    record = _read_record(folder)
    return record["settings"] if record else {}


def _step(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix("checkpoint-")
    return int(number) if number.isdecimal() else -1


def _is_complete(checkpoint: Path) -> bool:
    """A checkpoint from another program has no mark; the Trainer writes its state last."""
    mark = CHECKPOINT_COMPLETE if _read_record(checkpoint.parent) else "trainer_state.json"
    return (checkpoint / mark).is_file()


def _read_record(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / RUN_FILE).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    if not (isinstance(record, dict) and {"finished", "settings"} <= record.keys()):
        return None
    with at(folder / RUN_FILE):
        return record | missing_fields("run", record)
