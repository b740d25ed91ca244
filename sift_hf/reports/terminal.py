"""Colour and wrapping for a terminal."""

import os
import re
import shutil
import sys

from ..modeling.errors import visible

_CODES = {"bold": 1, "faint": 2, "red": 31, "green": 32, "yellow": 33}
_CODE = re.compile(r"\x1b\[\d+m")
_WIDEST = 110


class Terminal:
    def __init__(self, has_colour: bool = False) -> None:
        self.has_colour = has_colour
        self.width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST), 40)

    @classmethod
    def of_output(cls) -> "Terminal":
        return cls(sys.stdout.isatty() and not os.environ.get("NO_COLOR"))

    def text(self, text: str, style: str | None = None) -> str:
        """Everything that is printed comes through here."""
        text = visible(text)
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and text and self.has_colour else text

    def wrap(self, text: str, indent: int, first_indent: int | None = None) -> str:
        """As `textwrap`, for text with colours."""
        lines, length = [" " * (indent if first_indent is None else first_indent)], 0
        for word in re.findall(r"\S+ *", " ".join(text.split("\n"))):
            size = len(_CODE.sub("", word))
            if length and length + size > self.width - indent:
                lines, length = [*lines[:-1], lines[-1].rstrip(), " " * indent], 0
            lines[-1], length = lines[-1] + word, length + size
        return "\n".join(lines).rstrip()
