"""Find a page's lines, columns and tables from where its words stand, and from the order in which they are drawn."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, starmap
from statistics import fmean
from typing import NamedTuple

from .markers import MARKER
from .pdf_pages import Box, Page, Word

# Lengths are in ems.
_WIDEST_SPACE, _WIDEST_GAP = 2.0, 0.9  # inside a line: with a space typed in it, and without
_WIDEST_LEADING = 1.55  # inside a cell
_NARROWEST_COLUMN = 11  # of running text
_NUMERIC = re.compile(r"[\W\d]*\d[\W\d]*")

Interval = tuple[float, float]


class Line:
    """Words that stand side by side, up to a wide gap."""

    def __init__(self, words: list[Word]) -> None:
        main = max(words, key=lambda word: (round(word.size), len(word.text)))
        self.words, self.baseline, self.size = words, main.baseline, main.size
        self.left, self.right, self.order = words[0].left, max(word.right for word in words), words[0].order

    @property
    def text(self) -> str:
        return " ".join("".join(" " * bool(word.before) + word.text for word in self.words).split())


Strip = list[Line]  # all that stands at one height


class Flow(NamedTuple):
    """Lines that are read from the top down."""

    lines: list[Line]


class Grid(NamedTuple):
    rows: list[list[Line]]
    columns: list[Interval]

    def cells(self, row: Iterable[Line]) -> list[list[Line]]:
        cells: list[list[Line]] = [[] for _ in self.columns]
        for line in sorted(row, key=lambda line: (round(line.baseline), line.left)):
            cells[max(bisect_right(self.columns, (line.left, float("inf"))) - 1, 0)].append(line)
        return cells

    def with_headers_joined(self) -> "Grid":
        """A header that is set to the left does not overlap the numbers that are set to the right under it."""
        has_header, has_body = (
            [bool(cell) for cell in self.cells(lines)] for lines in (self.rows[0], _lines(self.rows[1:]))
        )
        columns = self.columns[:1]
        for index, (left, right) in enumerate(self.columns[1:], start=1):
            if has_header[index - 1] and not has_body[index - 1] and not has_header[index]:
                left = columns.pop()[0]
            columns.append((left, right))
        return self._replace(columns=columns)


def find_lines(page: Page) -> list[Line]:
    def is_cut(last: Word, word: Word) -> bool:
        size, gap = max(last.size, word.size), word.left - last.right
        if (
            abs(word.baseline - last.baseline) > 0.6 * size
            or not -size < gap < (_WIDEST_SPACE if word.before == " " else _WIDEST_GAP) * size
        ):
            return True
        return word.before == "\t" and any(
            last.right <= one.left <= word.left and one.top < word.baseline < one.bottom for one in page.borders
        )

    pairs = list(pairwise(page.words))
    cuts = [is_cut(*pair) for pair in pairs]
    starts = Counter(round(word.left) for (_, word), cut in zip(pairs, cuts, strict=True) if cut)
    runs = [[word] for word in page.words[:1]]
    for (last, word), cut in zip(pairs, cuts, strict=True):
        # The widest cell of a column may all but touch the next, which starts where those above and below it do.
        if cut or (word.before == "\t" and word.drawn_by != last.drawn_by and starts[round(word.left)] > 1):
            word.before = " "
            runs.append([])
        runs[-1].append(word)
    lines = [line for line in map(Line, runs) if line.text]
    for line in lines:
        line.words = [word for word in line.words if word.text or word.before]
        for word in line.words:
            word.is_raised = word.size < 0.9 * line.size and word.baseline < line.baseline - 0.15 * line.size
    return lines


def strips_of(lines: Iterable[Line]) -> list[Strip]:
    strips: list[Strip] = []
    bottom = float("-inf")
    for line in sorted(lines, key=lambda line: line.baseline - 0.65 * line.size):
        if line.baseline - 0.65 * line.size > bottom:
            strips.append([])
        strips[-1].append(line)
        bottom = max(bottom, line.baseline + 0.1 * line.size)
    return [sorted(strip, key=lambda line: line.left) for strip in strips]


def joined(lines: Sequence[Line]) -> Line:
    return Line([word for line in lines for word in line.words])


def columns_of(intervals: Iterable[Interval]) -> list[Interval]:
    columns: list[Interval] = []
    for left, right in sorted(intervals):
        if columns and left <= columns[-1][1]:
            columns[-1] = columns[-1][0], max(right, columns[-1][1])
        else:
            columns.append((left, right))
    return columns


def _lines(strips: Iterable[Strip]) -> list[Line]:
    return [line for strip in strips for line in strip]


def _columns(strips: Iterable[Strip]) -> list[Interval]:
    return columns_of((line.left, line.right) for line in _lines(strips))


def _is_drawn_before(earlier: Iterable[Line], later: Iterable[Line]) -> bool:
    return max(line.order for line in earlier) < min(line.order for line in later)


def _is_close(above: Strip, below: Strip) -> bool:
    return min(line.baseline for line in below) - max(line.baseline for line in above) < _WIDEST_LEADING * below[0].size


def heads_table(strips: Sequence[Strip]) -> bool:
    """Of a strip and the next. A table's header is repeated on each page too, and is no running header."""
    if len(strips) < 2 or len(strips[0]) < 2 or not strips[1]:
        return False
    is_near = strips[1][0].baseline - strips[0][0].baseline < 2.5 * strips[1][0].size
    return is_near and len(_columns(strips)) >= len(strips[0])


def find_regions(strips: Sequence[Strip], rules: Sequence[Box]) -> Iterator[Flow | Grid]:
    """In reading order."""
    flow: list[Strip] = []
    for band in _bands(_woven(map(_with_markers_joined, strips))):
        lines, columns = _lines(band), _columns(band)
        is_row = len(lines) > len(columns) or (len(lines) > 2 and _NUMERIC.fullmatch(lines[-1].text))
        if len(columns) == 1 or (len(band) == 1 and not is_row):
            flow += band
            continue
        yield from [Flow(read_down(flow))] * bool(flow)
        flow, grid = [], Grid(_rows(band, columns, rules), columns)
        if _is_running_text(grid, band, rules):
            for column in grid.cells(lines):
                yield from find_regions(strips_of(column), rules)
        else:
            yield grid
    yield from [Flow(read_down(flow))] * bool(flow)


def read_down(strips: Sequence[Strip]) -> list[Line]:
    lines = []
    for strip in strips:
        is_one_line = len(_columns([strip])) == len(strip)
        lines += [joined(strip)] if is_one_line else sorted(strip, key=lambda line: (round(line.baseline), line.left))
    return lines


def _with_markers_joined(strip: Strip) -> Strip:
    """A list with hanging numbers is no table."""
    lines: Strip = []
    for line in strip:
        beside = [at for at, other in enumerate(lines) if abs(other.baseline - line.baseline) < 0.5 * line.size]
        last = lines[beside[-1]] if beside else None
        marker = last and MARKER.match(f"{last.text} Text")
        is_number = (
            marker
            and (marker["bare"] or marker["doubtful"] or marker["bullet"] in ("-", "+"))
            and (len(beside) > 1 or len(strip) > 2 or marker["bare"])
        )
        if (
            last
            and marker
            and not is_number
            and marker[0].strip() == last.text
            and line.left - last.right < 5 * line.size
        ):
            lines[beside[-1]] = joined([last, line])
        else:
            lines.append(line)
    return lines


def _woven(strips: Iterable[Strip]) -> list[list[Strip]]:
    """In runs that are not drawn from the top down, as columns and a row of wrapped cells are not."""
    runs: list[list[Strip]] = []
    for strip in strips:
        run = [strip]
        while runs and not _is_drawn_before(_lines(runs[-1]), _lines(run)) and len(_columns(runs[-1] + run)) > 1:
            run = runs.pop() + run
        runs.append(run)
    return runs


def _bands(runs: Sequence[list[Strip]]) -> Iterator[list[Strip]]:
    """A band is as many runs as have the same gaps going through them."""
    start = 0
    while start < len(runs):
        columns, end = _columns(runs[start]), start + 1
        for index in range(start + 1, len(runs)) if len(columns) > 1 else ():
            own = _columns(runs[index])
            wider = columns_of(columns + own)
            if len(wider) < len(columns) or index > end + 1:
                break
            # A heading under a table fits into its first column, so it counts only if more rows follow.
            if len(own) > 1 or (index == end and _is_close(runs[index - 1][-1], runs[index][0])):
                columns, end = wider, index + 1
        yield [strip for run in runs[start:end] for strip in run]
        start = end


def _has_rule(rules: Sequence[Box], above: Strip, below: Strip, columns: Sequence[Interval]) -> bool:
    """One that reaches the end of the first column, or a link's underline would do."""
    top, bottom = (
        max(line.baseline + 0.2 * line.size for line in above),
        min(line.baseline - 0.6 * line.size for line in below),
    )
    between = rules[
        bisect_right(rules, top, key=lambda rule: rule.top) : bisect_right(rules, bottom, key=lambda rule: rule.top)
    ]
    return any(rule.left <= columns[0][0] + 1 and rule.right >= columns[0][1] - 1 for rule in between)


def _rows(band: Sequence[Strip], columns: Sequence[Interval], rules: Sequence[Box]) -> list[list[Line]]:
    """Most programs draw a table cell by cell, so a row ends where all that is above was drawn before the rest."""
    lines = _lines(band)
    firsts = [line for line in lines if line.left <= columns[0][1]]
    is_by_column = _is_drawn_before(firsts, (line for line in lines if line.left > columns[0][1]))
    wraps = any(line.text[:1].islower() for line in lines)
    are_capitalised = sum(line.text[:1].islower() for line in firsts) <= len(firsts) / 2
    rows = [list(band[0])]
    for index, (above, strip) in enumerate(pairwise(band), start=1):
        rest = _lines(band[index:])
        opens = min(rest, key=lambda line: line.order)
        has_name = opens.left <= columns[0][1] and not (are_capitalised and opens.text[:1].islower())
        if _is_drawn_before(rows[-1], rest):
            is_new = has_name or not _is_close(above, strip)
        else:
            is_new = is_by_column and not wraps and sum(len(strip) > 1 for strip in band) > 1
        if is_new or _has_rule(rules, above, strip, columns):
            rows.append([])
        rows[-1] += strip
    return rows


def _is_running_text(grid: Grid, band: Sequence[Strip], rules: Sequence[Box]) -> bool:
    lines = _lines(band)
    cells, widths = grid.cells(lines), [right - left for left, right in grid.columns]
    if min(widths) < _NARROWEST_COLUMN * fmean(line.size for line in lines):
        return False
    if all(starmap(_is_drawn_before, pairwise(cells))):
        return len(grid.rows) == 1 or any(line.text[:1].islower() for line in lines)
    is_ruled = any(_has_rule(rules, *pair, grid.columns) for pair in pairwise(band))
    run_on = all(sum(line.text[:1].islower() for line in cell) >= len(cell) / 3 for cell in cells)
    return (
        all(starmap(_is_drawn_before, pairwise(band))) and run_on and not is_ruled and min(widths) > 0.7 * max(widths)
    )


def without_line_numbers(pages: Sequence[Page]) -> None:
    """Numbers in a margin that count up evenly, beside lines whose sentences run on."""
    for side in (1, -1):
        found = [_margin_numbers(page.words, side) for page in pages]
        beside = [
            min(words, key=lambda word: word.left)
            for page, numbers in zip(pages, found, strict=True)
            for number in numbers
            if (
                words := [
                    word
                    for word in page.words
                    if abs(word.baseline - number.baseline) < 0.5 * word.size and word is not number
                ]
            )
        ]
        if len(beside) >= 4 and sum(word.text[:1].islower() for word in beside) >= len(beside) / 4:
            for page, numbers in zip(pages, found, strict=True):
                gone = set(map(id, numbers))
                page.words = [word for word in page.words if id(word) not in gone]


def _margin_numbers(words: Sequence[Word], side: int) -> list[Word]:
    """`side` is 1 for the left margin, and -1 for the right."""

    def edges(word: Word) -> list[float]:
        return sorted([side * word.left, side * word.right])

    is_number = [word.text.isdecimal() and len(word.text) < 6 for word in words]
    outer = sorted(edges(word)[0] for word, number in zip(words, is_number, strict=True) if not number)
    margin = outer[len(outer) // 50] if outer else 0
    outside = (
        word
        for word, number in zip(words, is_number, strict=True)
        if number and edges(word)[1] < margin - word.size / 2
    )
    numbers = sorted(outside, key=lambda word: word.baseline)
    steps = [int(other.text) - int(one.text) for one, other in pairwise(numbers)]
    step, count = Counter(steps).most_common(1)[0] if steps else (0, 0)
    if step not in (1, 5, 10) or count < 0.8 * len(steps):
        return []
    numbers = [word for at, word in enumerate(numbers) if step in steps[max(at - 1, 0) : at + 1]]
    # Each line has its number, where a list or a table has one for each item.
    lines = {
        round(word.baseline)
        for word in words
        if numbers[0].baseline - 1 <= word.baseline <= numbers[-1].baseline + 1 and word.text.isalpha()
    }
    return numbers if len(lines) <= 1.2 * (step * (len(numbers) - 1) + 1) else []
