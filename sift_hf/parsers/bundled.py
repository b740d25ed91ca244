"""The bundled parsers, and which of them "dm" stands for."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

# Oldest first. One that a release has had stays, so that what began with it can go on with it.
FINGERPRINTS = {"dm:1": "biaffine-8dd98ce51be59ede", "dm:2": "biaffine-70e09fc950f2094f"}
*_, NEWEST = FINGERPRINTS


def bundled_folder(name: str) -> Path:
    return Path(__file__).parents[1] / "bundled_dm" / (NEWEST if name == "dm" else name).removeprefix("dm:")


def names_no_version(parser: Any) -> bool:
    """Whether this value of --parser asks for a bundled parser, and not for a certain one."""
    return not parser or parser in ("dm", ["dm"], ("dm",))


def bundled_among(fingerprints: Collection[str | None]) -> str | None:
    """The newest that has one of them."""
    return next((name for name in reversed(FINGERPRINTS) if FINGERPRINTS[name] in fingerprints), None)
