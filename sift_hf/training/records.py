"""What run and study folders share: their lock, their conventions, and the record of what decides a result."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from datasets import Dataset
from filelock import BaseFileLock, FileLock, Timeout

from ..inference.checkpoints import is_ready_checkpoint
from ..inference.ready import READY_JUDGES, own_files
from ..modeling.errors import InputError, excerpt
from ..modeling.match_lexicon import NEWEST_LEXICON
from ..modeling.migration import FORMAT_1_FIELDS, FORMAT_2_FIELDS, FORMAT_3_FIELDS, Format, Record
from ..preprocessing.cache import content_hash
from ..preprocessing.columns.access import read_column

_MODEL_FILES = ("*.safetensors", "*.bin", "config.json", "tokenizer*.json", "vocab.*", "merges.txt")

LOCK_FILE = "_lock"


def as_json(content: Any) -> Any:
    return json.loads(json.dumps(content, default=str))


def list_changes(recorded: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    """A setting that one of them lacks counts as off there."""
    pairs = {name: (recorded.get(name), asked.get(name)) for name in {**recorded, **asked}}
    return [
        f"{name} {_shown(old)}, not {_shown(new)}"
        for name, (old, new) in pairs.items()
        if old != new and not (name not in recorded and new is False)
    ]


def list_changed_details(recorded: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    """Only a detail that both have can be compared."""
    both = [name for name in recorded if name in asked]
    return list_changes({name: recorded[name] for name in both}, {name: asked[name] for name in both})


def _shown(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() else excerpt(value, 200)


def hash_columns(splits: Iterable[Dataset], columns: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for split in splits:
        for column in (column for column in columns if column in split.column_names):
            for value in read_column(split, column):
                digest.update(json.dumps(value, default=str).encode() + b"\n")
    return digest.hexdigest()[:16]


def hash_model(name: str | None) -> str | None:
    """Of a folder's weights, configuration and tokenizer. A Hub id has its revision among the settings."""
    if name is None or not Path(name).is_dir():
        return None
    if is_ready_checkpoint(Path(name)):
        return content_hash(own_files(Path(name).name))
    files = {file for pattern in _MODEL_FILES for file in Path(name).glob(pattern) if file.name != "training_args.bin"}
    return content_hash(sorted(files))


@dataclass(frozen=True)
class Conventions:
    """The defaults are those of a job that begins today."""

    config_fields: dict[str, Any] = field(default_factory=dict)  # of a new model
    bundled_parser: str | None = None  # what "dm" stands for
    lexicon: str = NEWEST_LEXICON  # of a new model that matches
    splits_by_row: bool = False  # copies of a row may fall on both sides of a split
    splits_by_output_order: bool = False  # the held-out rows depend on how the first model numbered its classes


def lock_folder(folder: Path) -> BaseFileLock:
    """The caller releases it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(
            f"{folder} is in use by a job that is running. Wait for it, or choose another --output_dir."
        ) from error
    return lock


def refuse_if_locked(folder: Path) -> None:
    """For a quick answer, which creates nothing."""
    if (folder / LOCK_FILE).exists():
        lock_folder(folder).release()


def _run_of_format_1(run: Record) -> Record:
    """The first runs recorded no details, and had the first bundled parser."""
    conventions = {"splits_by_row": True, "bundled_parser": None if "details" in run else "dm:1"}
    return {"details": run.get("details", {}), "conventions": conventions}


def _run_of_format_2(run: Record) -> Record:
    return {"conventions": {**run.get("conventions", {}), "splits_by_output_order": True, **FORMAT_3_FIELDS}}


def _study_of_format_1(run: Record) -> Record:
    """A run on graphs named its checkpoints' format, unless that was the first."""
    settings = dict(run["settings"])
    is_first_format = "graphs" in settings and settings.pop("checkpoint_format", 1) == 1
    config_fields = (FORMAT_1_FIELDS if is_first_format else {"keeps_head": None}) | FORMAT_2_FIELDS
    conventions = {"splits_by_row": True, "config_fields": config_fields}
    return {"settings": settings, "details": run.get("details", {}), "conventions": conventions}


def _study_of_format_2(run: Record) -> Record:
    """A ready model went by the hashes of its cached checkpoint, which every release writes anew."""
    fields, name = _run_of_format_2(run), run["settings"].get("model_name_or_path", "").partition(" (")[0]
    if name in READY_JUDGES:
        fields["settings"] = {**run["settings"], "model_name_or_path": name}
        fields["details"] = {key: value for key, value in run["details"].items() if key != "model content"}
    return fields


RUN_FORMAT = Format("run", [_run_of_format_1, _run_of_format_2])
STUDY_FORMAT = Format("study", [_study_of_format_1, _study_of_format_2])
