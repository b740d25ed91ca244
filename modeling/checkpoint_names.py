"""How a model's folder or Hub id is named. What is saved gets published, so it names none of the user's folders."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_HUB_ID = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)

_DOWNLOAD_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


def hub_id(name: str | None) -> str | None:
    """`name`, unless it is a local path, which the Hub's metadata does not accept."""
    return name if name and _HUB_ID.fullmatch(name) and not Path(name).exists() else None


def public_name(name: str) -> str:
    """A Hub id as it is; a path without the folders above it."""
    return hub_id(name) or Path(name).name


def without_folders(name: str) -> str:
    """A Hub id as it is; a path as "./NAME", which no one can take for a Hub id."""
    return hub_id(name) or f"./{Path(name).name}"


def hub_options_in(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `from_pretrained`'s arguments that say where the files are."""
    return {key: kwargs[key] for key in _DOWNLOAD_OPTIONS if key in kwargs}
