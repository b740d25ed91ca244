"""A document as it was read."""

from collections.abc import Sequence
from typing import NamedTuple

from ...modeling.errors import InputError

MAX_CHARACTERS = 5_000_000


class Hyperlink(NamedTuple):
    start: int
    target: str


class Document(NamedTuple):
    """Every offset points into `text`. A blank line ends a paragraph, and a form feed a page."""

    text: str
    name: str = ""
    links: Sequence[Hyperlink] = ()
    has_file_lines: bool = True  # whether the lines of `text` are those that its author sees


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(f"the text is over the limit of {MAX_CHARACTERS:,} characters: split it into parts")
