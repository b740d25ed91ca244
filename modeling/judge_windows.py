"""Choose what an encoder reads of texts that are longer than its window."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

MAX_WINDOWS = 32  # of one pair, or twice as many of one text, since a sentence encoder's are shorter

Tokens = Sequence[int]
Window = tuple[slice, slice]  # of the first text's tokens, and of the second's


class _Step(NamedTuple):
    """A place in both texts, and whether they differ from there to the next."""

    first: int
    second: int
    differs: bool


def text_windows(tokens: Tokens, room: int) -> tuple[list[slice], bool]:
    """Windows of at most `room` tokens, one after the other, and whether any tokens are left unread."""
    starts = range(0, max(len(tokens), 1), room)
    return [slice(start, start + room) for start in starts[: 2 * MAX_WINDOWS]], len(starts) > 2 * MAX_WINDOWS


def pair_windows(first: Tokens, second: Tokens, room: int) -> tuple[list[Window], bool]:
    """Windows of at most `room` tokens of both texts together, and whether anything that matters is left unread.

    A short text, such as a claim, is set whole against each part of the long one. Of two long texts, each place where
    they differ is read with what surrounds it. Swapping the texts only swaps the sides of each window.
    """
    if len(first) + len(second) <= room:
        return [(slice(0, len(first)), slice(0, len(second)))], False
    if (len(first), list(first)) < (len(second), list(second)):
        windows, is_cut = pair_windows(second, first, room)
        return [(other, one) for one, other in windows], is_cut
    found = _against_parts(first, second, room) if len(second) <= room // 2 else _at_differences(first, second, room)
    windows = list(islice(found, MAX_WINDOWS + 1))
    return windows[:MAX_WINDOWS], len(windows) > MAX_WINDOWS


def _against_parts(long: Tokens, short: Tokens, room: int) -> Iterator[Window]:
    """The parts overlap by half. Those with most of the short text's tokens come first, in case not all are read."""
    width, wanted = room - len(short), set(short)
    starts = [*range(0, len(long) - width, max(width // 2, 1)), len(long) - width]
    for start in sorted(starts, key=lambda start: -len(wanted.intersection(long[start : start + width]))):
        yield slice(start, start + width), slice(0, len(short))


def _at_differences(first: Tokens, second: Tokens, room: int) -> Iterator[Window]:
    """Both sides of a window start and end at the same place, or the encoder would take the ends for differences."""
    steps = [*_align(first, second), _Step(len(first), len(second), False)]
    length = room // 2  # a step takes at most one token of each text
    margin = length // 8
    read_until = 0
    for place in [place for place, step in enumerate(steps) if step.differs] or [0]:
        if place >= read_until:
            start = max(min(place - margin, len(steps) - 1 - length), 0)
            end = min(start + length, len(steps) - 1)
            yield slice(steps[start].first, steps[end].first), slice(steps[start].second, steps[end].second)
            read_until = end if end == len(steps) - 1 else end - margin


def _align(first: Tokens, second: Tokens) -> Iterator[_Step]:
    """Where they differ, the two texts advance in proportion."""
    for change, start, end, other_start, other_end in SequenceMatcher(None, first, second).get_opcodes():
        count = max(end - start, other_end - other_start)
        for step in range(count):
            one, other = start + (end - start) * step // count, other_start + (other_end - other_start) * step // count
            yield _Step(one, other, change != "equal")
