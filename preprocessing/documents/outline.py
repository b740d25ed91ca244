"""Give each block its place: the label of its clause, the headings above it, and the block that it stands under."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from .document import CELL_BORDER, FURNITURE, Block, BlockKind, Marker
from .markers import Label, counts_on, is_first, parts_of, readings, with_typed_markers

_LONGEST_TITLE, _DEEPEST = 80, 12
_GUESSED_LEVEL = 10  # below every heading that a format knows
_ASIDES = (*FURNITURE, BlockKind.NOTE, BlockKind.COMMENT)


class _Item(NamedTuple):
    marker: Marker
    nesting: tuple[str, int]  # the same for the items of one list
    parts: Label
    label: str
    block: int
    level: int  # if it is a heading


class _Lists:
    """The item that is open in each list, from the outermost inwards."""

    def __init__(self) -> None:
        self.open: list[_Item] = []
        self._last: dict[tuple[str, int], Label] = {}

    @property
    def label(self) -> str:
        return self.open[-1].label if self.open else ""

    def close(self, is_closed: Callable[[_Item], object]) -> None:
        """The first such item, and all that are inside it."""
        self.open = list(takewhile(lambda item: not is_closed(item), self.open[:_DEEPEST]))

    def close_for_heading(self, level: int, markers: Sequence[Marker]) -> None:
        """In Word, headings and paragraphs can be items of one list, which then goes on."""
        is_in_list = any(marker.depth for marker in markers)
        self.close(lambda item: item.level >= level + bool(markers) or not (item.level or is_in_list))

    def enter(self, marker: Marker, block: int, level: int) -> Marker:
        parts = parts_of(marker.text)
        style = self._style(marker, parts)
        nesting = style, marker.depth or -level
        self.close(lambda item: item.nesting == nesting or item.marker.depth > marker.depth > 0)
        if parts and marker.depth <= 1 and not marker.is_inline:
            is_outermost = marker.depth and re.fullmatch(r"\d+\.", marker.text)
            self.close(lambda item: not item.parts or (is_outermost and not item.level))
        last, self._last[nesting] = self._last.get(nesting, ()), parts
        # After 2.4 come 2.5 and 3.1, or the first under whichever clause is open.
        is_next = counts_on(last, parts) and last[:-1] == parts[:-1]
        has_place = len(parts) < 2 or parts[:-1] == parts_of(self.label) or counts_on(last[:-1], parts[:-1])
        has_place = has_place or all(is_first((part,)) for part in parts)
        marker = marker._replace(style=style, is_first=is_first(parts) and has_place, is_next=is_next)
        self.open.append(_Item(marker, nesting, parts, self._label_with(marker.text, parts), block, level))
        return marker

    def _label_with(self, marker: str, parts: Label) -> str:
        if not parts:
            return self.label
        if len(parts) > 1 or not (self.label or marker.endswith(")")):
            return marker.rstrip(".: -–—")
        return self.label + (f".{parts[0]}" if parts[0].isdecimal() and not marker.endswith(")") else f"({parts[0]})")

    def _style(self, marker: Marker, parts: Label) -> str:
        """Whether "(i)" is a letter or a numeral depends on what it counts on from."""
        if not parts:
            return marker.text
        counters = readings(parts[-1])
        continued = (item.marker.style.split()[0] for item in self.open[::-1] if counts_on(item.parts, parts))
        counter = next(filter(counters.__contains__, continued), min(counters, key=counters.__getitem__))
        words = [word.lower() for word in re.findall(r"\w+|[§(]", marker.text) if word not in parts]
        return " ".join([counter, str(len(parts)), *words])


class _Heading(NamedTuple):
    level: int
    block: int
    name: str


def outlined(text: str, blocks: Sequence[Block]) -> tuple[Block, ...]:
    """`text` is a document's `bare` text, and `blocks` are as a reader found them."""
    placed = list(with_typed_markers(text, blocks))
    is_title = [_looks_like_title(text, placed, index) for index in range(len(placed))]
    lists, lead_in = _Lists(), -1
    headings: list[_Heading] = []
    table_starts: dict[int, int] = {}
    for index, block in enumerate(placed):
        if block.kind in _ASIDES:
            continue
        hashes = tuple(marker for marker in block.markers if marker.text.startswith("#"))
        level, listed = block.level or (len(hashes[0].text) if hashes else 0), block.markers[len(hashes) :]
        if level:
            lists.close_for_heading(level, listed)
        if not any(marker.is_inline for marker in listed):
            lists.close(lambda item: item.marker.is_inline)
        listed = tuple(lists.enter(marker, index, level) for marker in listed)
        if not level and is_title[index] and (listed or is_title[index + 1 : index + 2] == [False]):
            level = _GUESSED_LEVEL + (len(lists.open) if listed else _DEEPEST + 2)
        headings = [heading for heading in headings if heading.level < level or not level]

        above = [heading.block for heading in headings]
        if listed and not level:
            above += [lead_in, *(item.block for item in lists.open)]
        elif not level and is_title[index] and is_title[index - 1]:  # a heading and a list of short lines look alike
            above.append(index - 1)
        if block.cell:
            above.append(table_starts.setdefault(block.cell.table, index))
        kind = BlockKind.ITEM if listed and block.kind == BlockKind.PARAGRAPH else block.kind
        placed[index] = block._replace(
            kind=BlockKind.HEADING if level else kind,
            markers=hashes + listed,
            label=lists.label if lists.open and lists.open[-1].block >= (headings[-1].block if headings else 0) else "",
            headings=tuple(heading.name for heading in headings),
            parent=max((one for one in above if 0 <= one < index), default=None),
        )

        own = text[slice(*block.span)]
        if level:
            name = " ".join([lists.label * bool(listed), *own[: 2 * _LONGEST_TITLE].split()]).strip()
            headings.append(_Heading(level, index, name))
        if not listed:
            lead_in = index if own.endswith(":") else -1
    return _with_notes_placed(placed)


def _with_notes_placed(blocks: list[Block]) -> tuple[Block, ...]:
    """A note or a comment belongs to the clause that it is attached to."""
    starts = [block.span[0] for block in blocks]
    for index, block in enumerate(blocks):
        if block.anchor is not None:
            citing = blocks[max(bisect_right(starts, block.anchor) - 1, 0)]
            blocks[index] = block._replace(label=citing.label, headings=citing.headings)
    return tuple(blocks)


def _looks_like_title(text: str, blocks: Sequence[Block], index: int) -> bool:
    """Plain text and PDF have no headings of their own, and many Word files make theirs with bold type."""
    block, beside = blocks[index], [*blocks[max(index - 1, 0) : index], *blocks[index + 1 : index + 2]]
    own = text[slice(*block.span)].strip()
    if block.kind not in (BlockKind.PARAGRAPH, BlockKind.CELL) or len(own) > _LONGEST_TITLE:
        return False
    if block.cell and any(other.cell and other.cell.row == block.cell.row for other in beside):
        return False
    if block.markers:
        parts = parts_of(block.markers[-1].text)
        others = [parts_of(other.markers[-1].text) for other in beside if other.markers]
        siblings = [other for other in others if len(other) == len(parts)]
        if not parts or any(counts_on(other, parts) or counts_on(parts, other) for other in siblings):
            return False
    is_label = own.endswith((":", "?", ".") if block.markers else (":", "?")) and len(own.split()) <= 3
    ends_openly = own[-1:].isalnum() or own.isupper() or is_label
    return own[:1].isupper() and ends_openly and not re.search(rf"[{CELL_BORDER}$€£¥]|: \S*\d", own)
