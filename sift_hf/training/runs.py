"""A training run's folder: what may be written there, and where an interrupted run resumes."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from ..modeling.checkpoint_files import RUN_FILE, card_file, run_results
from ..modeling.checkpoint_swap import finish_swap
from ..modeling.errors import InputError
from ..preprocessing.output import names_in, write_json, write_text
from .checkpoints import (
    changes_since,
    checkpoints_in,
    is_complete,
    read_record,
    record_of,
    refuse_unless_resumable,
    remove_checkpoint,
    step_of,
)
from .records import LOCK_FILE, RUN_FORMAT, Conventions, as_json, lock_folder, refuse_if_locked

logger = logging.getLogger(__name__)


_ADVICE = "Choose another --output_dir, or pass --overwrite_output_dir."


class RunFolder:
    """Guards the `output_dir` of `JobArguments`. A run continues another only if all that decides the result is equal.

    That is `settings`, which are known at once, and the `details` that `start` gets, such as the data's hash.
    """

    def __init__(self, args: TrainingArguments, settings: dict[str, Any]) -> None:
        self.path = Path(args.output_dir)
        self.args = args
        self.settings = as_json({**settings, **args.update_settings})
        self.details: dict[str, Any] = {}
        self._own_results: Sequence[str] = ()
        self._results: set[str] = set()  # of the model in the folder, which they leave with
        self._lock: Any = None
        if args.should_save:
            refuse_if_locked(self.path)
            finish_swap(self.path)
        self.checkpoint = self._find_checkpoint()
        resumed = record_of(Path(self.checkpoint)) if self.checkpoint else None
        self.resumed_details: dict[str, Any] = resumed["details"] if resumed else {}
        self.conventions = Conventions(**resumed["conventions"]) if resumed else Conventions()

    def _find_checkpoint(self) -> str | None:
        checkpoint = self._choose_checkpoint()
        if checkpoint is not None:
            refuse_unless_resumable(Path(checkpoint), self.args, self.settings, self.details)
        return checkpoint

    def _choose_checkpoint(self) -> str | None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--output_dir {self.path} is a file")
        asked = self._asked_checkpoint
        if asked is not None and not is_complete(Path(asked)):
            raise InputError(
                f"--resume_from_checkpoint {asked} is not a complete checkpoint; without the flag, the last one is used"
            )
        if self.args.overwrite_output_dir or names_in(self.path) <= {LOCK_FILE}:
            return asked
        record = read_record(self.path)
        if record is None or record["finished"]:
            raise InputError(f"{self.path} {'holds a finished run' if record else 'is not empty'}. {_ADVICE}")
        complete = [path for path in checkpoints_in(self.path) if is_complete(path)]
        if self._is_here(asked) or not (complete or (self.path / "config.json").exists()):
            return asked
        if complete and asked is not None:
            raise InputError(f"{self.path} holds another unfinished run. {_ADVICE}")
        if complete and str(self.args.resume_from_checkpoint).lower() == "false":
            raise InputError(f"{self.path} holds an unfinished run, and --resume_from_checkpoint is false. {_ADVICE}")
        if changes := changes_since(record, self.settings, self.details):
            raise InputError(
                f"{self.path} holds an unfinished run with another {'; another '.join(changes)}. {_ADVICE}"
            )
        return str(complete[-1]) if complete else asked

    @property
    def _asked_checkpoint(self) -> str | None:
        asked = self.args.resume_from_checkpoint
        return None if str(asked).lower() in ("true", "false") else asked  # resuming is what happens anyway

    def _is_here(self, checkpoint: str | None) -> bool:
        return checkpoint is not None and Path(checkpoint).resolve().parent == self.path.resolve()

    def refuse_inputs(self, inputs: Iterable[str | Path], results: Sequence[str]) -> None:
        """Raise if the run would delete or replace one of its own inputs."""
        replaced = {path.resolve() for path in [*checkpoints_in(self.path), *(self.path / name for name in results)]}
        for path in inputs:
            if Path(path).resolve() in replaced:
                raise InputError(f"this run would replace its own input {path}. Choose another --output_dir.")

    def start(self, details: dict[str, Any], stale: Sequence[str] = ()) -> None:
        """Claim the folder, and remove the checkpoints that would be mistaken for this run's.

        `stale` names this job's results. Those of an earlier run stay until its model is replaced.
        """
        self.details = as_json({**details, **self.args.update_details})
        self.args.distributed_state.wait_for_everyone()
        if self.args.should_save:
            self._lock = lock_folder(self.path)
            if self._find_checkpoint() != self.checkpoint:
                raise InputError(f"another run has written to {self.path} since this one began. {_ADVICE}")
            self._remove_checkpoints()
            self._own_results = [*stale, "train_results.json"]
            if read_record(self.path):
                self._results = {*run_results(self.path), *self._own_results}
            self._write_record(finished=False)
        self.args.distributed_state.wait_for_everyone()
        if self.checkpoint:
            logger.info("Resuming from %s", self.checkpoint)

    def _remove_checkpoints(self) -> None:
        resumed_step = step_of(Path(str(self.checkpoint))) if self._is_here(self.checkpoint) else -1
        for path in checkpoints_in(self.path):
            if step_of(path) > resumed_step or not is_complete(path):
                remove_checkpoint(path)

    def finish(self, card: object = None) -> None:
        if card is not None:
            write_text(card_file(self.path), str(card))
        self._results = {*self._results, *self._own_results} & names_in(self.path)
        self._write_record(finished=True)

    def release(self) -> None:
        """Let other jobs into the folder. A process that ends does so anyway."""
        if self._lock is not None:
            self._lock.release()

    def _write_record(self, finished: bool) -> None:
        record = {"finished": finished, "settings": self.settings, "details": self.details}
        record["conventions"] = asdict(self.conventions)
        record["results"] = sorted(self._results)
        write_json(self.path / RUN_FILE, {"format_version": RUN_FORMAT.version, **record})


def resumed_settings(args: TrainingArguments) -> dict[str, Any]:
    """Those of the run that a job with these `JobArguments` would go on with, if there is one."""
    asked, folder = args.resume_from_checkpoint, Path(args.output_dir or "trainer_output")
    if str(asked).lower() not in ("none", "true", "false"):
        record = record_of(Path(asked))
    elif args.overwrite_output_dir or not any(map(is_complete, checkpoints_in(folder))):
        return {}
    else:
        record = read_record(folder)
    return record["settings"] if record else {}
