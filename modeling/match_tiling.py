"""Pair the runs that two sequences share, longest first and in any order, in time that grows in step with them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

_RUN_LENGTHS = (12, 6, 4, 3, 2, 1)
_MAX_CANDIDATES = 4  # on either side of the expected place


class Links:
    """One-to-one links between the places of two sequences."""

    def __init__(self) -> None:
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}

    def add(self, one: int, other: int) -> None:
        """Replaces any link that either place has."""
        self.backward.pop(self.forward.get(one, -1), None)
        self.forward.pop(self.backward.get(other, -1), None)
        self.forward[one], self.backward[other] = other, one


def tile(first: Sequence[str], second: Sequence[str], is_anchor: Sequence[bool]) -> Links:
    """Away from the two ends, a run needs one of `first`'s anchors: "of the" alone could be from anywhere."""
    links = Links()

    def extend(one: int, other: int, step: int) -> None:
        while 0 <= one < len(first) and 0 <= other < len(second) and first[one] == second[other]:
            if one in links.forward or other in links.backward:
                break
            links.forward[one], links.backward[other] = other, one
            one, other = one + step, other + step

    extend(0, 0, 1)
    extend(len(first) - 1, len(second) - 1, -1)
    for length in _RUN_LENGTHS:
        places = defaultdict(list)
        for run in free_runs(links.backward, len(second)):
            for other in range(run.start, run.stop - length + 1):
                places[tuple(second[other : other + length])].append(other)
        for run in free_runs(links.forward, len(first)) if places else ():
            shift = links.forward.get(run.start - 1, -1) - (run.start - 1)
            for one in range(run.start, run.stop - length + 1):
                if one in links.forward or not (found := places.get(tuple(first[one : one + length]))):
                    continue
                middle = bisect_left(found, one + shift)
                nearby = found[max(middle - _MAX_CANDIDATES, 0) : middle + _MAX_CANDIDATES]
                free = [other for other in nearby if links.backward.keys().isdisjoint(range(other, other + length))]
                if free and any(is_anchor[one : one + length]):
                    _, other = min((abs(other - one - shift), other) for other in free)
                    extend(one, other, 1)
                    extend(one - 1, other - 1, -1)
                    shift = other - one
    return links


def free_runs(linked: dict[int, int], length: int) -> list[range]:
    """The longest runs of places without a link."""
    return _runs([place for place in range(length) if place not in linked], {})


def linked_runs(linked: dict[int, int]) -> list[range]:
    """The longest runs whose partners are a run too."""
    return _runs(sorted(linked), linked)


def _runs(places: list[int], partners: dict[int, int]) -> list[range]:
    runs: list[range] = []
    start = 0
    for index, place in enumerate(places):
        is_last = index + 1 == len(places) or places[index + 1] != place + 1
        if is_last or (partners and partners[place + 1] != partners[place] + 1):
            runs.append(range(places[start], place + 1))
            start = index + 1
    return runs


def exchanged_runs(links: Links) -> Iterator[tuple[range, range]]:
    """Pairs of runs of the first sequence, each of which stands in the other's place in the second."""
    runs = linked_runs(links.forward)
    by_rank = sorted(range(len(runs)), key=lambda index: links.forward[runs[index].start])
    ranks = {-1: -1, len(runs): len(runs)} | {index: rank for rank, index in enumerate(by_rank)}
    taken: set[int] = set()
    for index, run in enumerate(runs):
        rank = ranks[index - 1] + 1
        rival = by_rank[rank] if rank < ranks[index] else -1
        if rival > index and ranks[rival + 1] == ranks[index] + 1 and taken.isdisjoint((index, rival)):
            taken |= {index, rival}
            yield run, runs[rival]


def out_of_order(linked: dict[int, int]) -> set[int]:
    """The fewest places without which the links would keep their order."""
    ends: list[int] = []  # of the best rising chain of each length, as partners
    last: list[int] = []
    before: dict[int, int] = {}
    for place in sorted(linked):
        length = bisect_left(ends, linked[place])
        before[place] = last[length - 1] if length else -1
        ends[length : length + 1], last[length : length + 1] = [linked[place]], [place]
    moved, place = set(linked), last[-1] if last else -1
    while place >= 0:
        moved.remove(place)
        place = before[place]
    return moved
