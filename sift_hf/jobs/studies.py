"""A study's folder: one file for each finished run, so that a study that is started again repeats nothing."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..modeling.errors import InputError
from ..preprocessing.output import write_json
from ..preprocessing.text_files import content_hash, parse_json, read_lines

STUDY_FORMAT_VERSION = 1
_ADVICE = "Choose another --output_dir."


class StudyFolder:
    """All runs in a folder share `settings`. `plan` gives the name of each run that is wanted, and its own settings."""

    def __init__(self, path: str | Path, settings: Mapping[str, Any], plan: Mapping[str, Mapping[str, Any]]) -> None:
        self.path = Path(path)
        self.settings, self.plan = _as_json([settings, plan])
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--output_dir {self.path} is a file")
        self._record = self.path / "settings.json"
        if not self._record.exists() and any(self.path.glob("[!_]*")):
            raise InputError(f"{self.path} is not empty. {_ADVICE}")
        if self._record.exists():
            recorded = _read(self._record)
            if any(self.path.glob("runs/*.json")):
                _refuse_changes(self.path, recorded["settings"], self.settings)
        for name in self.plan.keys() - self.pending:
            _refuse_changes(self._file(name), self[name]["settings"], self.plan[name])

    def refuse_other_settings(self, pattern: str, settings: Mapping[str, Any], free: Collection[str]) -> None:
        """Check the runs whose names match a glob `pattern` too, though they are not wanted now."""
        for path in sorted(self.path.glob(f"runs/{pattern}.json")):
            recorded = {name: value for name, value in _read(path)["settings"].items() if name not in free}
            _refuse_changes(path, recorded, _as_json(settings))

    @property
    def pending(self) -> list[str]:
        return [name for name in self.plan if not self._file(name).exists()]

    def __getitem__(self, name: str) -> dict[str, Any]:
        return _read(self._file(name))

    def add(self, name: str, result: Mapping[str, Any]) -> None:
        write_json(self._record, {"format_version": STUDY_FORMAT_VERSION, "settings": self.settings})
        content = {"format_version": STUDY_FORMAT_VERSION, "settings": self.plan[name], **result}
        write_json(self._file(name), content, indent=None)

    def _file(self, name: str) -> Path:
        return self.path / "runs" / f"{name}.json"


def recorded_settings(folder: str | Path) -> list[dict[str, Any]]:
    """Those of each finished run in a study's folder, if there is one."""
    has_study = Path(folder, "settings.json").is_file()
    return [_read(path)["settings"] for path in Path(folder).glob("runs/*.json")] if has_study else []


def model_identity(name: str) -> str:
    """A Hub id as it is, and a folder by what it holds."""
    if not (folder := Path(name)).is_dir():
        return name
    files = sorted(file for pattern in ("*.safetensors", "*.bin", "tokenizer.json") for file in folder.glob(pattern))
    return f"{folder.resolve().name} ({content_hash(files)})"


def _as_json(content: Any) -> Any:
    return json.loads(json.dumps(content, default=str))


def _read(path: Path) -> dict[str, Any]:
    content = parse_json("".join(read_lines(path)), path)
    if not isinstance(content, dict) or not {"format_version", "settings"} <= content.keys():
        raise InputError(f"{path} was not written by sift-hf. {_ADVICE}")
    if content["format_version"] != STUDY_FORMAT_VERSION:
        raise InputError(f"{path} has format version {content['format_version']}; upgrade sift_hf to read it")
    return content


def _refuse_changes(path: Path, recorded: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    changes = [
        f"{name} {recorded.get(name)}, not {asked.get(name)}"
        for name in {**recorded, **asked}
        if recorded.get(name) != asked.get(name)
    ]
    if changes:
        raise InputError(f"{path} holds results made with other settings: {'; '.join(changes)}. {_ADVICE}")
