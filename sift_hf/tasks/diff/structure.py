"""What differs between two passages besides their words: heading, column, number, link or note."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from rapidfuzz.distance import Indel

from ...preprocessing.anchors import hull
from ...preprocessing.documents.cleaning import shortened, tokens_of
from ...preprocessing.documents.composing import UNNAMED
from ...preprocessing.documents.document import FURNITURE, UNREAD, BlockKind, Cell, Inline, Marker
from ...preprocessing.documents.markers import AMOUNT
from .changes import Change
from .passages import Passage

_ABSOLUTE = re.compile(r"(?!file:)[a-z]+:")  # another format resolves any other link in its own way
_SCHEME = re.compile("^(?:https?://|mailto:|tel:)")
_NOWHERE = (0, 0), (0, 0)


def read_alike(passage: Passage) -> bool:
    """One version may have a marker where the other has text, or show a merged cell only once."""
    old, new = passage.texts
    return old == new or _words(old) == _words(new) or _printed(passage, 0) == _printed(passage, 1)


def _words(text: str) -> list[str]:
    return [token[0] for token in tokens_of(text)]


def _markers(passage: Passage, side: int) -> list[Marker]:
    return [marker for one in passage.sentences(side) if one.block.kind != BlockKind.NOTE for marker in one.markers]


def _printed(passage: Passage, side: int) -> list[str]:
    """Its words with its markers, and across formats without the cells that it has from the row above."""
    cleaned, placed = passage.cleaned[side], []
    for sentence in passage.sentences(side):
        markers = " ".join(marker.text for marker in sentence.markers if marker.text != "•")
        placed += [(sentence.span[0], word) for word in _words(markers)]
    for token in tokens_of(cleaned.text):
        cell = passage.block_at(side, token.span()).cell if passage.formats_differ else None
        if not (cell and cell.is_repeat):
            placed.append((cleaned.starts[token.start()], token[0]))
    return [word for _, word in sorted(placed, key=lambda one: one[0])]


class Structure:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._passage_of = [
            {index: number for number, one in enumerate(passages) for index in one.link.sides[side]} for side in (0, 1)
        ]
        self._items_shift = any(
            (one.link.is_moved or not all(one.link.sides)) and (_markers(one, 0) or _markers(one, 1))
            for one in passages
        )
        versions = passages[0].versions if passages else ()
        self._both_link = all(any(one.kind == "link" for one in version.document.inlines) for version in versions)

    def changes(self, passage: Passage) -> Iterator[Change]:
        """Of a passage that both versions have."""
        yield from self._parent_changes(passage)
        yield from _column_changes(passage)
        yield from self._marker_changes(passage)
        yield from _code_changes(passage)
        if self._both_link or not passage.formats_differ:
            yield from _link_changes(passage)
        if passage.link.is_moved and UNREAD.search(passage.texts[1]):
            yield Change("unread", *_NOWHERE, True, "a picture or an object has another place")

    def _parent_changes(self, passage: Passage) -> Iterator[Change]:
        """Where nothing has moved, another parent only means that a heading came, went or was not recognised."""
        firsts = [passage.sentences(side)[0] for side in (0, 1)]
        if any(one.block.kind in FURNITURE for one in firsts):
            return
        old, new = (
            None if one.parent is None else self._passages[self._passage_of[side][one.parent]]
            for side, one in enumerate(firsts)
        )
        kept = [parent for parent in (old, new) if parent and parent.link.old and parent.link.new]
        if old is new:
            return
        names = [_parent_name(passage, side) for side in (0, 1)]
        if all(one.block.anchor is not None for one in firsts):
            if kept:
                yield Change("place", *_NOWHERE, True, f"was attached to {names[0]}, and is now to {names[1]}")
            return
        is_moved = passage.link.is_moved or any(parent.link.is_moved for parent in kept)
        is_reordered = any(
            parent.sentences(side)[0].block is firsts[side].block
            for side, parent in enumerate((new, old))
            if parent and parent.link.sides[side]
        )
        is_namesake = names[0] == names[1] and firsts[0].block.headings == firsts[1].block.headings and len(kept) < 2
        is_note = any(one.block.anchor is not None for one in firsts)
        if is_moved and not (is_reordered or is_namesake or is_note):
            yield Change("place", *_NOWHERE, True, f"was under {names[0]}, and is now under {names[1]}")

    def _marker_changes(self, passage: Passage) -> Iterator[Change]:
        """A number may follow from items that came or went before it. Any other new number is listed."""
        old, new = (_markers(passage, side) for side in (0, 1))
        if [one.text for one in old] == [one.text for one in new] or _printed(passage, 0) == _printed(passage, 1):
            return
        if passage.formats_differ:
            old, new = ([one for one in side if re.search(r"[\w☒☐✓✗]", one.text)] for side in (old, new))
        for one, other in zip_longest(old, new, fillvalue=Marker("")):
            words = [re.findall(r"[\w☒☐✓✗]+|^#", marker.text) for marker in (one, other)]
            is_sign = {"-", "+"} & {one.text, other.text} and one.text != other.text and AMOUNT.match(passage.texts[1])
            if words[0] == words[1] and not is_sign and bool(one.text) == bool(other.text):
                continue
            are_regular = all(marker.is_next or marker.is_first for marker in (one, other))
            if one.style == other.style and are_regular and (self._items_shift or (one.is_next and other.is_next)):
                continue
            is_decisive = (all(words) and not are_regular) or is_sign or re.search("[#☒☐✓✗]", one.text + other.text)
            description = f"{one.text or 'no marker'} → {other.text or 'no marker'}"
            yield Change("renumbering", *_NOWHERE, bool(is_decisive), description)


def _parent_name(passage: Passage, side: int) -> str:
    parent = passage.sentences(side)[0].parent
    return "no heading" if parent is None else f'"{shortened(passage.versions[side].items[parent].text)}"'


def _column_changes(passage: Passage) -> Iterator[Change]:
    """Words that both rows have, under other headers. A header that was only renamed moves nothing."""
    if not all(any(one.block.cell for one in passage.sentences(side)) for side in (0, 1)):
        return
    old, new = map(tokens_of, passage.texts)
    blocks = Indel.opcodes([token[0] for token in old], [token[0] for token in new]).as_matching_blocks()
    pairs = [(old[a + step].span(), new[b + step].span()) for a, b, size in blocks for step in range(size)]
    for (one, other), group in groupby(
        pairs, lambda pair: [passage.block_at(side, pair[side]).cell for side in (0, 1)]
    ):
        if one and other and _is_moved(one, other):
            spans = [hull(side) for side in zip(*group, strict=True)]
            value, row = shortened(passage.texts[1][slice(*spans[1])]), other.row_header and f"{other.row_header}: "
            description = f"{row}{value} moved from {' and '.join(one.columns)} to {' and '.join(other.columns)}"
            yield Change("column", spans[0], spans[1], True, description)


def _is_moved(old: Cell, new: Cell) -> bool:
    left, entered = set(old.columns) - set(new.columns), set(new.columns) - set(old.columns)
    old_names, new_names = ({name for name in cell.table_columns if not UNNAMED.fullmatch(name)} for cell in (old, new))
    is_renamed = old_names != new_names and not (left & set(new.table_columns) or entered & set(old.table_columns))
    return bool(old.columns and new.columns and (left or entered) and not is_renamed)


def _inlines(passage: Passage, side: int, kind: str) -> list[Inline]:
    version = passage.versions[side]
    return [
        one for sentence in passage.sentences(side) for one in version.inlines_in(sentence.span) if one.kind == kind
    ]


def _code_changes(passage: Passage) -> Iterator[Change]:
    """Words that only became code, or ceased to be, are typography."""
    old, new = (Counter(one.value for one in _inlines(passage, side, "code")) for side in (0, 1))
    if old - new and new - old:
        yield Change("code", *_NOWHERE, True, f"{', '.join(old - new)} → {', '.join(new - old)}")


def _link_changes(passage: Passage) -> Iterator[Change]:
    """A link in place of another is a change. One that only came or went is folded."""
    old, new = (
        [one for one in _inlines(passage, side, "link") if _ABSOLUTE.match(one.value) or not passage.formats_differ]
        for side in (0, 1)
    )
    targets = [[link.value.removesuffix("/") for link in side] for side in (old, new)]
    gone, come = (list(Counter(own) - Counter(other)) for own, other in (targets, targets[::-1]))
    # A link that shows its own address says nothing more than its words do.
    unshown = [
        target
        for side, changed in enumerate((gone, come))
        for target in changed
        if _SCHEME.sub("", target) not in passage.texts[side].replace(" ", "")
    ]
    if targets[0] == targets[1]:
        for one, other in zip(old, new, strict=True):
            if one.checksum and other.checksum and one.checksum != other.checksum:
                yield Change("unread", *_NOWHERE, True, f"the picture {one.value} is another file")
    elif not gone and not come and passage.texts[0] == passage.texts[1]:
        yield Change("link", *_NOWHERE, True, "its links have changed places")
    elif gone and come and (unshown or (passage.texts[0] == passage.texts[1] and not passage.formats_differ)):
        leads_outside = not all(target.startswith("#") for target in gone + come)
        yield Change("link", *_NOWHERE, leads_outside, f"link {', '.join(gone)} → {', '.join(come)}")
    elif unshown:
        yield Change("link", *_NOWHERE, description=f"link {'added' if come else 'removed'}: {', '.join(unshown)}")
