"""A text with some of its words marked."""

from collections.abc import Iterable
from typing import NamedTuple


class Piece(NamedTuple):
    text: str
    is_marked: bool


def mark(text: str, spans: Iterable[tuple[int, int]]) -> list[Piece]:
    """The spans may be empty, and may overlap."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        start, end = max(start, position), max(end, position)
        pieces += [Piece(text[position:start], False), Piece(text[start:end], True)]
        position = end
    return [piece for piece in [*pieces, Piece(text[position:], False)] if piece.text]
