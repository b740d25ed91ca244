"""Tell a document's paragraphs, headings and list items from lines that were only wrapped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...modeling.graph import Span
from .markers import ENUMERATOR, MARKER, neighbours, parts_of
from .pages import page_furniture

_LINE = re.compile(r"\S[^\n]*")
_RULE = re.compile(r"(?m)^[^\S\n]*+(?:[-=_*~|:+][^\S\n]*+){3,}+$")
_ENDS_CLAUSE = re.compile(r"""(?:[.:;!?]["'”’)]?|;\s+(?:and|or))\s*$""")
_INLINE_MARKER = re.compile(rf"(?:[.:;]|;\s+(?:and|or))\s+({ENUMERATOR})(?=\s)")
_SHORT_LINE = 0.7  # of the usual width: the next word would have fitted, so its author ended it


class Block(NamedTuple):
    span: Span  # without its marker
    marker: str


def without_furniture(text: str) -> str:
    """As long as `text`, with spaces for rules and page furniture. A page break becomes a line break."""
    blanked = list(text)
    for start, end in [*page_furniture(text), *(rule.span() for rule in _RULE.finditer(text))]:
        blanked[start:end] = " " * (end - start)
    text = "".join(blanked)
    return re.sub(r"\s{2,}|\f", lambda gap: "\n".ljust(len(gap[0])) if "\f" in gap[0] else gap[0], text)


def find_blocks(text: str) -> Iterator[Block]:
    """In a text `without_furniture`. An item of a list that runs inside a paragraph is a block too."""
    for (start, end), marker in _blocks_by_line(text):
        for inline in _INLINE_MARKER.finditer(text, start, end):
            yield Block((start, inline.start(1)), marker)
            start, marker = inline.end(), inline[1]
        yield Block((start, end), marker)


def _blocks_by_line(text: str) -> Iterator[Block]:
    lines = [(line.start(), line.start() + len(line[0].rstrip())) for line in _LINE.finditer(text)]
    markers = [MARKER.match(text, start) for start, _ in lines]
    labels = {parts_of(marker[0]) for marker in markers if marker}
    widths = sorted(end - start for start, end in lines)
    block: Block | None = None
    for index, ((start, end), marker) in enumerate(zip(lines, markers, strict=True)):
        if marker and marker.lastgroup == "doubtful" and labels.isdisjoint(neighbours(parts_of(marker[0]))):
            marker = None  # as in "2.5 GB" and "A. Smith"
        if block and _goes_on(text, lines[index - 1], start, widths[len(widths) * 9 // 10], marker, block.marker):
            block = Block((block.span[0], end), block.marker)
            continue
        if block:
            yield block
        block = Block((start, end), "")
        while marker:  # as in "## 4. (a)"
            block = Block((marker.end(), end), marker[0])
            marker = MARKER.match(text, end - len(text[marker.end() : end].lstrip()), end)
            marker = marker if marker and marker.lastgroup == "plain" else None
    if block:
        yield block


def _goes_on(text: str, previous: Span, start: int, width: int, marker: re.Match[str] | None, opened_by: str) -> bool:
    if (
        text.count("\n", previous[1], start) > 1
        or opened_by.startswith("#")
        or "|" in (text[start], text[previous[1] - 1])
    ):
        return False
    next_word = text[start : start + 40].split()[0]
    is_short = previous[1] - previous[0] + len(next_word) < _SHORT_LINE * width
    if not marker:
        return not is_short or text[start].islower() or text[previous[1] - 1] in ",-"
    if marker.lastgroup == "bullet":
        is_next_item = marker[0] == opened_by or marker[0] not in "-*+"
    else:
        is_next_item = parts_of(opened_by) in neighbours(parts_of(marker[0]))
    last_words = text[max(previous[1] - 12, previous[0]) : previous[1]]
    is_cited = re.search(r"(?i)\b(?:sections?|clauses?|articles?|paragraphs?|secs?\.|nos?\.|art\.|fig\.)$", last_words)
    return bool(is_cited) or not (is_short or is_next_item or _ENDS_CLAUSE.search(last_words))
