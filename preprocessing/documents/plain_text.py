"""Read plain text: tell its paragraphs, items, tables and code from lines that were only wrapped."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...modeling.graph import Span
from .composing import distinct_names
from .document import CELL_BORDER, Block, BlockKind, Cell, Document, check_size
from .markers import CITING, MARKER, counts_on, parts_of
from .outline import outlined
from .pages import find_furniture

_LINE = re.compile(r"\S[^\n]*")
_PAGE_LINE = re.compile(r"\S[^\n\f]*")
_RULE = re.compile(r"(?m)^[^\S\n]*+(?:[-=_*~|:+][^\S\n]*+){3,}+$")
_FENCED = re.compile(r"(?m)^ {0,3}(```+)[^`\n]*\n((?:(?! {0,3}```)[^\n]*+\n)*+) {0,3}```+[^\S\n]*$")
_CELL = re.compile(r"(?<!\\)\|")
_ENDS_CLAUSE = re.compile(r"""(?:[.:;!?]["'”’)]?|;\s+(?:and|or))\s*$""")
SHORT_LINE = 0.7  # of the usual width: the next word would have fitted, so its author ended it


def read_plain(text: str) -> Document:
    """The document's text is the given one, unchanged. A form feed ends a page."""
    check_size(len(text))
    bare, apart = list(text), []

    def put(start: int, replacement: str) -> None:
        bare[start : start + len(replacement)] = replacement

    for rule in _RULE.finditer(text):
        put(rule.start(), " " * len(rule[0]))
    for fenced in _FENCED.finditer(text):
        apart.append(Block(BlockKind.CODE, fenced.span(2)))
        put(fenced.start(), "\n" * len(fenced[0]))
    pages = [list(_PAGE_LINE.finditer(text, *page.span())) for page in re.finditer(r"[^\f]+", text)]
    kept = [(block.span[0], text[slice(*block.span)]) for block in apart]
    for page, line, kind, left in find_furniture([[line[0] for line in lines] for lines in pages]):
        found = pages[page][line]
        if bare[found.start()] != "\n":
            put(found.start(), ("\n" if left.strip() else " ") * len(left))
            if left.strip():
                apart.append(Block(kind, found.span()))
                kept.append((found.start(), left))
    # A page break is a line break, however many blank lines it brings.
    flowing = re.sub(r"\s{2,}|\f", lambda gap: "\n".ljust(len(gap[0])) if "\f" in gap[0] else gap[0], "".join(bare))
    bare[:] = flowing
    blocks = list(_find_blocks(flowing, bare, sorted(block.span[0] for block in apart)))
    for start, content in kept:
        put(start, content)
    line_ends, page_ends = ([found.start() for found in re.finditer(end, text.rstrip())] for end in "\n\f")
    placed = [
        block._replace(line=_count_at(line_ends, block.span[0]), page=_count_at(page_ends, block.span[0]))
        for block in sorted(blocks + apart, key=lambda block: block.span)
    ]
    return Document(text, "".join(bare), outlined("".join(bare), placed))


def _count_at(ends: Sequence[int], offset: int) -> int:
    """The number of a line or a page, or 0 if there is only one."""
    return bisect_right(ends, offset) + 1 if ends else 0


def read_code(text: str) -> Document:
    check_size(len(text))
    return Document(text, text, (Block(BlockKind.CODE, (0, len(text)), line=1),), format="code")


def _find_blocks(text: str, bare: list[str], interruptions: Sequence[int]) -> Iterator[Block]:
    """It marks the borders of cells in `bare`."""
    lines = [(line.start(), line.start() + len(line[0].rstrip())) for line in _LINE.finditer(text)]
    width = sorted(end - start for start, end in lines)[len(lines) * 9 // 10] if lines else 0
    for has_bars, group in groupby(lines, lambda line: bool(_CELL.search(text, *line))):
        run = list(group)
        if has_bars and (len(run) > 1 or text[run[0][0]] == "|"):
            yield from _cells(text, bare, run)
            continue
        opening = previous = run[0]
        for start, end in run[1:]:
            line, last = text[start:end], text[slice(*previous)]
            is_interrupted = bisect_right(interruptions, previous[0]) != bisect_right(interruptions, start)
            is_apart = is_interrupted or text.count("\n", previous[1], start) > 1
            is_short = len(last) + len(line[:40].split()[0]) < SHORT_LINE * width
            if is_apart or not goes_on(text[opening[0] : min(opening[1], opening[0] + 100)], last, line, is_short):
                yield Block(BlockKind.PARAGRAPH, (opening[0], previous[1]))
                opening = start, end
            previous = start, end
        yield Block(BlockKind.PARAGRAPH, (opening[0], previous[1]))


def goes_on(opening: str, previous: str, line: str, is_short: bool) -> bool:
    """Whether `line` is in the paragraph that began with `opening`. `is_short` is about the `previous` line."""
    opened_by, marker = MARKER.match(opening), MARKER.match(line)
    if opened_by and opening.startswith("#"):
        return False
    if not marker:
        return not is_short or line[0].islower() or previous[-1] in ",-"
    earlier = opened_by[0].strip() if opened_by else ""
    if marker["bullet"]:
        is_next_item = marker["bullet"] == earlier or marker["bullet"] not in "-*+"
    else:
        is_next_item = counts_on(parts_of(earlier), parts_of(marker[0]))
    return bool(CITING.search(previous[-12:])) or not (is_short or is_next_item or _ENDS_CLAUSE.search(previous[-12:]))


def _cells(text: str, bare: list[str], lines: Sequence[Span]) -> Iterator[Block]:
    """Of tables as Markdown writes them. A blank line ends one, and a rule does not."""
    names: tuple[str, ...] = ()
    table = end_above = lines[0][0]
    for start, end in lines:
        if re.search(r"\n\r?\n", text[end_above:start]):
            table = start
        borders, end_above = [found.start() for found in _CELL.finditer(text, start, end)], end
        spans = [
            _stripped(text, left + 1, right) for left, right in zip([start - 1, *borders], [*borders, end], strict=True)
        ]
        spans = spans[text[start] == "|" : len(spans) - (borders[-1] == end - 1)]
        for border in borders:
            bare[border] = CELL_BORDER
        if start == table:
            names = distinct_names([text[slice(*span)] for span in spans])
        for column, span in enumerate(spans):
            if span[0] < span[1]:
                columns = names[column : column + 1] if start != table else ()
                yield Block(BlockKind.CELL, span, cell=Cell(table, start, text[slice(*spans[0])], columns, names))


def _stripped(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    return end - len(part.lstrip()), max(start + len(part.rstrip()), end - len(part.lstrip()))
