"""Which sentences of one version stand for which of the other, with moves, splits and merges. It needs no model."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ..modeling.match_tiling import out_of_order
from .similar import Group, link_similar

_MOST_REGROUPED = 200  # sentences in a run that the two versions only split differently


class Link(NamedTuple):
    """Indices of sentences. One side is empty for what was added or removed."""

    old: list[int]
    new: list[int]
    is_moved: bool = False


def align(old: Sequence[str], new: Sequence[str]) -> list[Link]:
    """Of sentences' `wording_key`s. Each is in one link. They are in the new order, with removals in place."""
    groups = _link_equal(old, new)
    groups += link_similar(old, new, groups)
    moved = out_of_order({group.old[0]: group.new[0] for group in groups})
    links = [Link(group.old, group.new, group.old[0] in moved) for group in groups]
    linked_old, linked_new = ({index for group in groups for index in group[side]} for side in (0, 1))
    placed = [((link.new[0], 1, 0), link) for link in links]
    placed += [((index, 1, 0), Link([], [index])) for index in range(len(new)) if index not in linked_new]
    follows = {link.old[-1]: link.new[-1] + 1 for link in links if not link.is_moved}
    place = 0
    for index in range(len(old)):
        place = follows.get(index, place)
        if index not in linked_old:
            placed.append(((place, 0, index), Link([index], [])))
    return [link for _, link in sorted(placed)]


def _link_equal(old: Sequence[str], new: Sequence[str]) -> list[Group]:
    """By edit distance, under which a sentence that is repeated pairs with the copy at its own place."""
    numbers: dict[str, int] = {}
    coded = [[numbers.setdefault(key, len(numbers)) for key in keys] for keys in (old, new)]
    groups: list[Group] = []
    old_end = new_end = 0
    for old_start, new_start, size in Levenshtein.opcodes(*coded, score_hint=64).as_matching_blocks():
        groups += _regroup(old, new, list(range(old_end, old_start)), list(range(new_end, new_start)))
        groups += [Group([old_start + step], [new_start + step]) for step in range(size)]
        old_end, new_end = old_start + size, new_start + size
    linked_old, linked_new = ({index for group in groups for index in group[side]} for side in (0, 1))
    counts = Counter([*old, *new])
    moved = {key: index for index, key in enumerate(old) if index not in linked_old and counts[key] == 2}
    return groups + [Group([moved[key]], [at]) for at, key in enumerate(new) if at not in linked_new and key in moved]


def _regroup(old: Sequence[str], new: Sequence[str], old_gap: list[int], new_gap: list[int]) -> list[Group]:
    """From both ends of a gap, the runs that have the same words and only other sentence boundaries."""
    groups = []
    for direction in (1, -1):
        gaps, taken = (old_gap[::direction], new_gap[::direction]), [0, 0]
        while sizes := _equal_run(old, new, gaps, taken, direction):
            groups.append(
                Group(*(sorted(gap[at : at + size]) for gap, at, size in zip(gaps, taken, sizes, strict=True)))
            )
            taken = [at + size for at, size in zip(taken, sizes, strict=True)]
        old_gap, new_gap = (sorted(gap[at:]) for gap, at in zip(gaps, taken, strict=True))
    return groups


def _equal_run(
    old: Sequence[str], new: Sequence[str], gaps: tuple[list[int], list[int]], taken: list[int], direction: int
) -> list[int] | None:
    """How many sentences of each side it takes until both have said the same."""
    sizes, said = [0, 0], ["", ""]
    while sum(sizes) < _MOST_REGROUPED:
        side = int(len(said[1]) < len(said[0]))
        if taken[side] + sizes[side] == len(gaps[side]):
            return None
        said[side] += (old, new)[side][gaps[side][taken[side] + sizes[side]]][::direction] + " "
        sizes[side] += 1
        if said[0] == said[1]:
            return sizes
        if not (said[0].startswith(said[1]) or said[1].startswith(said[0])):
            return None
    return None
