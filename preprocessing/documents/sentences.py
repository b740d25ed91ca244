"""A document's sentences, each with its block and the sentence that it stands under."""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sentencex

from ...modeling.graph import Span
from .cleaning import Cleaned, clean, wording_key
from .document import CELL_BORDER, Block, BlockKind, Document, Inline, Marker

_LONGEST_SENTENCE = 1000  # in characters; a longer one is a run of clauses, or has an open quote
_PAUSE = re.compile(r"(?<=[.;!?]) |(?<=[。！？])")
_OPENING_QUOTE, _CLOSING_QUOTE = re.compile(r"""(?<![^ (\[])["'`](?=\S)|`"""), re.compile(r"""(?<!\w)["']|["'](?!\w)""")
_TRIMMED = re.compile(rf"[^\s{CELL_BORDER}](?:.*[^\s{CELL_BORDER}])?", re.DOTALL)
_CODE_LINE = re.compile(rf"[^\n]{{0,{_LONGEST_SENTENCE}}}\S")


class Sentence(NamedTuple):
    """A line of code is one too, and so are the cells of a row up to a full stop."""

    span: Span
    text: str  # cleaned
    key: str  # the same for the same words
    block: Block  # the one that it starts in
    opens_block: bool
    markers: tuple[Marker, ...]  # before it
    parent: int | None  # a heading, a lead-in, the start of its clause or row, or what a note is attached to
    line: int


class Sentences:
    """Every character is in one sentence, but for white space, markers, rules, borders and page numbers."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.items: list[Sentence] = []
        self._block_starts = [block.span[0] for block in document.blocks]
        self._inline_ends = sorted((inline.span[1], at) for at, inline in enumerate(document.inlines))
        self._starts: list[int] = []
        for run in _runs(document):
            self._add(run)

    def _add(self, run: list[Block]) -> None:
        first, text, pieces = run[0], self.document.text, list(_pieces(self.document.bare, run))
        markers = tuple(marker for block in run for marker in block.markers)
        if not pieces and markers:  # an item with no text still shows its number
            start = text.rfind(markers[-1].text, 0, first.span[0])
            pieces, markers = [((start, start + len(markers[-1].text)), markers[-1].text)], markers[:-1]
        opening, parent, line, position = len(self.items), self._parent_of(first), first.line, first.span[0]
        for span, cleaned in pieces:
            block, opens = self.block_at(span[0]) if len(run) > 1 else first, len(self.items) == opening
            line, position = line and line + text.count("\n", position, span[0]), span[0]
            self.items.append(Sentence(span, cleaned, wording_key(cleaned), block, opens, markers, parent, line))
            self._starts.append(span[0])
            parent, markers = opening if first.cell or first.markers else parent, ()

    def _parent_of(self, block: Block) -> int | None:
        if block.anchor is not None:
            index = bisect_left(self._starts, block.anchor) - 1
        elif block.parent is not None:
            index = bisect_right(self._starts, self.document.blocks[block.parent].span[0]) - 1
        else:
            return None
        return max(index, 0) if self.items else None

    def block_at(self, offset: int) -> Block:
        return self.document.blocks[max(bisect_right(self._block_starts, offset) - 1, 0)]

    def inlines_in(self, span: Span) -> list[Inline]:
        """Those that end in it, or in the space after it."""
        first, stop = (bisect_right(self._inline_ends, (at, len(self._inline_ends))) for at in (span[0], span[1] + 1))
        return [self.document.inlines[at] for _, at in self._inline_ends[first:stop]]

    def cleaned(self, indices: Sequence[int]) -> Cleaned:
        sentences = [self.items[index] for index in indices]
        exact = {sentence.span for sentence in sentences if sentence.block.kind == BlockKind.CODE}
        return clean(self.document.bare, [sentence.span for sentence in sentences], exact)


def _runs(document: Document) -> Iterator[list[Block]]:
    """The cells of a row are read together, as far as they share a line."""
    run: list[Block] = []
    for block in document.blocks:
        last = run[-1] if run else None
        joins = last and last.cell and block.cell and last.cell.row == block.cell.row and not block.markers
        if last and not (
            joins
            and CELL_BORDER in document.bare[last.span[1] : block.span[0]]
            and BlockKind.CODE not in (last.kind, block.kind)
        ):
            yield run
            run = []
        run.append(block)
    if run:
        yield run


def _pieces(bare: str, run: list[Block]) -> Iterator[tuple[Span, str]]:
    start, end = run[0].span[0], run[-1].span[1]
    if run[0].kind == BlockKind.CODE:
        for line in re.compile(r"[^\n]+").finditer(bare, start, end):
            yield from (
                (part.span(), part[0])
                for part in _CODE_LINE.finditer(bare, line.start(), line.start() + len(line[0].rstrip()))
            )
        return
    cleaned = clean(bare, [(start, end)])
    for span in _split(cleaned.text, is_record=run[0].kind == BlockKind.FIELD):
        if found := _TRIMMED.search(cleaned.text, *span):
            yield cleaned.source_span(found.span()), found[0]


def _split(text: str, is_record: bool) -> Iterator[Span]:
    readable = text.encode(errors="replace").decode()  # a lone surrogate becomes one "?"
    # The library keeps a quotation whole, however many sentences it has, so it does not get to see the marks.
    readable = _CLOSING_QUOTE.sub(" ", _OPENING_QUOTE.sub("Q", readable))
    ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", readable)]
    ends = [end for end in ends if not is_record or text[end - 1].isspace()]  # "hours.Monday" is one key
    start = 0
    for end in [*ends, len(text)]:
        # "approx. 5" and "Smith et al. found" go on, and a number alone belongs to what follows it.
        goes_on = re.match(r"[a-z]{1,6}\. [a-z\d]", text[max(text.rfind(" ", start, end - 1) + 1, start) : end + 1])
        if end < len(text) and ((goes_on and not text.islower()) or not any(map(str.isalpha, text[start:end]))):
            continue
        cuts = [pause.end() for pause in _PAUSE.finditer(text, start, end)] if end - start > _LONGEST_SENTENCE else []
        for left, right in zip([start, *cuts], [*cuts, end], strict=True):
            yield from _within_limit(text, left, right)
        start = max(start, end)


def _within_limit(text: str, start: int, end: int) -> Iterator[Span]:
    """The words decide where a run without punctuation is cut, so that an edit moves no later cut."""

    def rank(place: int) -> tuple[int, int]:
        return zlib.crc32(text[place : place + 24].encode(errors="replace")), -place

    while end - start > _LONGEST_SENTENCE:
        window = range(start + _LONGEST_SENTENCE // 10, start + _LONGEST_SENTENCE)
        cut = min([place for place in window if text[place] == " "] or window, key=rank)
        yield start, cut
        start = cut
    yield start, end
