"""Pieces of a card. Whatever a user named (a label, a column, a file) stays text in them."""

import re
from collections.abc import Iterable, Sequence

from ..modeling.errors import visible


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
