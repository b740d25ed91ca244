"""Pieces of a card. Whatever a user named (a label, a column, a file) stays text in them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .errors import visible

_HUB_ID = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def escaped(value: object) -> str:
    """One line that Markdown and HTML show as it is."""
    text = visible(" ".join(str(value).split()))
    text = re.sub(r"[<>&|`]", lambda match: f"&#{ord(match[0])};", text)
    return re.sub(r"[\\*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", lambda match: "\\" + match[0], text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def literal(text: str) -> str:
    """A Python string literal that cannot end the code block around it."""
    return repr(text).replace("`", "\\x60")


def hub_id(name: str | None) -> str | None:
    """`name`, unless it is a local path, which the Hub's metadata does not accept."""
    return name if name and _HUB_ID.fullmatch(name) and not Path(name).exists() else None


def public_name(name: str) -> str:
    """A Hub id as it is; a path without the folders above it."""
    return hub_id(name) or Path(name).name


def without_folders(name: str) -> str:
    """A Hub id as it is; a path as "./NAME", which no one can take for a Hub id."""
    return hub_id(name) or f"./{Path(name).name}"
