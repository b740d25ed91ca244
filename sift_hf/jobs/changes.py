"""What decides a result, in a form that can be recorded, and how two such records differ."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..modeling.errors import excerpt
from ..preprocessing.cache import content_hash
from ..preprocessing.columns.access import read_column

_MODEL_FILES = ("*.safetensors", "*.bin", "config.json", "tokenizer*.json", "vocab.*", "merges.txt")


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
    files = {file for pattern in _MODEL_FILES for file in Path(name).glob(pattern) if file.name != "training_args.bin"}
    return content_hash(sorted(files))
