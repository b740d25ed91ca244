"""Which sentences of one version stand for which of the other, with moves, splits and merges. It needs no model.

Each is compared with a few others only, so time grows with the length. The figures were chosen on the training writers
of `benchmarks/documents.py`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ...modeling.match_tiling import out_of_order

_MOST_REGROUPED = 200  # sentences in a run that the two versions only split differently

_NEAR = 6  # sentences on either side of the expected place
_MOST_SHARING, _MOST_FAR = 8, 4  # a rare word is in so many sentences at most, and leads to so many far candidates
_LEAST_SIMILAR, _LEAST_SIMILAR_FAR, _LEAST_SIMILAR_BETWEEN = 0.4, 0.6, 0.3
_FOR_PLACE = 0.1  # what standing at the expected place adds to a similarity
_LEAST_GAIN, _LEAST_COVERED, _MOST_JOINED = 0.1, 0.4, 8  # for one more sentence in a split or a merge


class Group(NamedTuple):
    old: list[int]
    new: list[int]


class Link(NamedTuple):
    """Indices of sentences. One side is empty for what was added or removed."""

    old: list[int]
    new: list[int]
    is_moved: bool = False

    @property
    def sides(self) -> tuple[list[int], list[int]]:
        return self.old, self.new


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


def link_similar(old: Sequence[str], new: Sequence[str], equal: list[Group]) -> list[Group]:
    linker = _Linker(old, new, equal)
    linker.link_best()
    linker.grow()
    linker.link_between()
    linker.grow()
    return linker.groups


class _Linker:
    def __init__(self, old: Sequence[str], new: Sequence[str], equal: list[Group]) -> None:
        self.equal, self.sizes = equal, (len(old), len(new))
        self.groups: list[Group] = []
        self.free = [
            set(range(size)) - {at for group in equal for at in group[side]} for side, size in enumerate(self.sizes)
        ]
        words = [[re.findall(r"\w+", key.lower()) for key in keys] for keys in (old, new)]
        counts = Counter(word for side in words for found in side for word in set(found))
        self.weights = {word: math.log(1 + (sum(self.sizes) + 20) / count) for word, count in counts.items()}
        self.words = [{index: words[side][index] for index in free} for side, free in enumerate(self.free)]
        self.bags = [{index: frozenset(found) for index, found in side.items()} for side in self.words]

    def weigh(self, words: Iterable[str]) -> float:
        return math.fsum(map(self.weights.__getitem__, words))

    def bag(self, side: int, indices: list[int]) -> frozenset[str]:
        return frozenset().union(*(self.bags[side][index] for index in indices))

    def similarity(self, one: frozenset[str], other: frozenset[str]) -> float:
        """Dice's, with rare words counting more."""
        return 2 * self.weigh(one & other) / (self.weigh(one) + self.weigh(other) or 1)

    def link(self, old: int, new: int) -> None:
        if old in self.free[0] and new in self.free[1]:
            self.groups.append(Group([old], [new]))
            self.free[0].remove(old)
            self.free[1].remove(new)

    def gaps(self) -> Iterator[tuple[list[int], list[int]]]:
        """The free sentences between two neighbours among the groups that stand in order."""
        groups = sorted(self.equal + self.groups)
        moved = out_of_order({group.old[0]: group.new[0] for group in groups})
        fixed = [Group([-1], [-1]), *(group for group in groups if group.old[0] not in moved)]
        for before, after in pairwise([*fixed, Group([self.sizes[0]], [self.sizes[1]])]):
            old, new = (
                [at for at in range(before[side][-1] + 1, after[side][0]) if at in self.free[side]] for side in (0, 1)
            )
            if old and new:
                yield old, new

    def nearby(self) -> dict[tuple[int, int], float]:
        """Pairs inside a gap, each with its distance from the gap's diagonal."""
        distances = {}
        for old, new in self.gaps():
            for side, (own, other) in enumerate([(old, new), (new, old)]):
                for place, index in enumerate(own):
                    expected = (place + 0.5) * len(other) / len(own) - 0.5
                    for near in range(max(round(expected) - _NEAR, 0), min(round(expected) + _NEAR + 1, len(other))):
                        distances[(other[near], index) if side else (index, other[near])] = abs(near - expected)
        return distances

    def far_pairs(self) -> Iterator[tuple[int, int]]:
        """Those that share the most rare words, or pairs of words."""
        having = defaultdict(list)
        for index in sorted(self.free[0]):
            for term in {*self.words[0][index], *pairwise(self.words[0][index])}:
                having[term].append(index)
        for index in self.free[1]:
            lists = (having.get(term, ()) for term in {*self.words[1][index], *pairwise(self.words[1][index])})
            shared = Counter(sorted(old for found in lists if len(found) <= _MOST_SHARING for old in found))
            yield from ((old, index) for old, _ in shared.most_common(_MOST_FAR))

    def link_best(self) -> None:
        distances, ranked = self.nearby(), []
        for old, new in {*distances, *self.far_pairs()}:
            similarity, distance = self.similarity(self.bags[0][old], self.bags[1][new]), distances.get((old, new))
            if similarity >= (_LEAST_SIMILAR_FAR if distance is None else _LEAST_SIMILAR):
                ranked.append((-similarity - (0 if distance is None else _FOR_PLACE / (1 + distance / 4)), old, new))
        for _, old, new in sorted(ranked):
            self.link(old, new)

    def link_between(self) -> None:
        """With their neighbours linked, less likeness will do. Two texts of one sentence each need none."""
        scored = ((self.similarity(self.bags[0][old], self.bags[1][new]), old, new) for old, new in self.nearby())
        for similarity, old, new in sorted(scored, reverse=True):
            if similarity >= _LEAST_SIMILAR_BETWEEN or self.sizes == (1, 1):
                self.link(old, new)

    def grow(self) -> None:
        """Join a free sentence to the group beside it, if that group's other side says what it says."""
        for group in self.groups:
            while len(group.old + group.new) < _MOST_JOINED and (best := max(self._extensions(group), default=None)):
                _, side, index = best
                group[side][:] = sorted([*group[side], index])
                self.free[side].remove(index)

    def _extensions(self, group: Group) -> Iterator[tuple[float, int, int]]:
        bags = [self.bag(side, group[side]) for side in (0, 1)]
        for side in (0, 1):
            for index in {group[side][0] - 1, group[side][-1] + 1} & self.free[side]:
                added, other = self.bags[side][index] - bags[side], bags[1 - side]
                gain = self.similarity(bags[side] | added, other) - self.similarity(*bags)
                if gain >= _LEAST_GAIN and self.weigh(added & other) >= _LEAST_COVERED * self.weigh(added):
                    yield gain, side, index
