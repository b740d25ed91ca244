"""A study's folder: one file for each finished run, so that a study that is started again repeats nothing."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from ..inference.ready import READY_JUDGES
from ..modeling.errors import InputError, at
from ..preprocessing.cache import content_hash
from ..preprocessing.output import write_json
from ..preprocessing.text_files import parse_json, read_lines
from .records import (
    STUDY_FORMAT,
    Conventions,
    as_json,
    list_changed_details,
    list_changes,
    lock_folder,
    refuse_if_locked,
)

Settings = Mapping[str, Mapping[str, Any]]  # for each run
_ADVICE = "Choose another --output_dir."


class StudyFolder:
    """All runs in a folder share `settings`. `plan` gives the name of each run that is wanted, and its own settings.

    `details` are more of each run's settings, which its results do not show. Write inside a `with`, which locks.
    """

    def __init__(self, path: str | Path, settings: Mapping[str, Any], plan: Settings, details: Settings) -> None:
        self.path = Path(path)
        self.settings, self.plan, self.details = as_json([settings, plan, details])
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--output_dir {self.path} is a file")
        self._record = self.path / "settings.json"
        refuse_if_locked(self.path)
        self._refuse_other_runs()
        self.conventions = study_conventions(self.path)

    def __enter__(self) -> Self:
        self._lock = lock_folder(self.path)
        try:
            self._refuse_other_runs()  # which may have been written in the meantime
        except InputError:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _refuse_other_runs(self) -> None:
        if not self._record.exists() and any(self.path.glob("[!_]*")):
            raise InputError(f"{self.path} is not empty. {_ADVICE}")
        if self._record.exists():
            recorded = _read(self._record)
            if any(self.path.glob("runs/*.json")):
                _refuse(self.path, list_changes(recorded["settings"], self.settings))
        for name in self.plan.keys() - self.pending:
            run = self[name]
            _refuse(self._file(name), list_changes(run["settings"], self.plan[name]))
            _refuse(self._file(name), list_changed_details(run["details"], self.details[name]))

    def refuse_other_settings(
        self, pattern: str, settings: Mapping[str, Any], details: Mapping[str, Any], free: Collection[str]
    ) -> None:
        """Check the runs whose names match a glob `pattern` too, though they are not wanted now."""
        for path in sorted(self.path.glob(f"runs/{pattern}.json")):
            run = _read(path)
            recorded = {name: value for name, value in run["settings"].items() if name not in free}
            _refuse(path, list_changes(recorded, as_json(settings)))
            _refuse(path, list_changed_details(run["details"], as_json(details)))

    @property
    def pending(self) -> list[str]:
        return [name for name in self.plan if not self._file(name).exists()]

    def __getitem__(self, name: str) -> dict[str, Any]:
        return _read(self._file(name))

    def add(self, name: str, result: Mapping[str, Any]) -> None:
        version = {"format_version": STUDY_FORMAT.version}
        write_json(self._record, {**version, "settings": self.settings})
        about = {"settings": self.plan[name], "details": self.details[name], "conventions": asdict(self.conventions)}
        write_json(self._file(name), {**version, **about, **result}, indent=None)

    def _file(self, name: str) -> Path:
        return self.path / "runs" / f"{name}.json"


def _finished_runs(folder: str | Path, pattern: str = "*") -> list[dict[str, Any]]:
    has_study = Path(folder, "settings.json").is_file()
    return list(map(_read, Path(folder).glob(f"runs/{pattern}.json"))) if has_study else []


def recorded_settings(folder: str | Path, pattern: str = "*") -> list[dict[str, Any]]:
    """Those of each finished run in a study's folder, if there is one. `pattern` is a glob of the runs' names."""
    return [run["settings"] for run in _finished_runs(folder, pattern)]


def study_conventions(folder: str | Path) -> Conventions:
    """Those of the run that departs the most from today's defaults, since some concern only models with graphs."""
    found = (Conventions(**run["conventions"]) for run in _finished_runs(folder))
    return max(found, key=lambda conventions: len(conventions.config_fields), default=Conventions())


def shared_settings(folder: Path) -> dict[str, Any]:
    """What the finished runs in a study's folder share, if there are any."""
    return _read(folder / "settings.json")["settings"] if recorded_settings(folder) else {}


def model_identity(name: str) -> str:
    """A Hub id or a ready model by its name, and a folder by what it holds."""
    if Path(name).name in READY_JUDGES and Path(name).is_dir():
        return Path(name).name
    if not (folder := Path(name)).is_dir():
        return name
    files = sorted(file for pattern in ("*.safetensors", "*.bin", "tokenizer.json") for file in folder.glob(pattern))
    return f"{folder.resolve().name} ({content_hash(files)})"


def _read(path: Path) -> dict[str, Any]:
    content = parse_json("".join(read_lines(path)), path)
    if not isinstance(content, dict) or not {"format_version", "settings"} <= content.keys():
        raise InputError(f"{path} was not written by sift-hf. {_ADVICE}")
    with at(path):
        return content | STUDY_FORMAT.missing_fields(content)


def _refuse(path: Path, changes: list[str]) -> None:
    if changes:
        raise InputError(f"{path} holds results made with other settings: {'; '.join(changes)}. {_ADVICE}")
