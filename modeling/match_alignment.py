"""Which term of one text stands for which of the other. The families that read the texts alone all start from this."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .graph import Span
from .match_findings import Finding
from .match_linking import link_numbers_by_place, link_the_rest
from .match_sides import Side
from .match_swaps import find_swaps
from .match_terms import CONTENT, Term, read_terms
from .match_tiling import Links, linked_runs, out_of_order, tile
from .match_verbs import mark_verbs


class Change(NamedTuple):
    """A term that is written otherwise in the other text, or has no partner there."""

    place: int
    term: Term
    partner: Term | None
    other_span: Span

    def finding(self, kind: str, relation: str = "") -> Finding:
        return Finding(kind, relation=relation, span=self.term.span, other_span=self.other_span)

    @property
    def groups(self) -> set[str]:
        return {self.term.group, (self.partner or self.term).group}


class Shift(NamedTuple):
    """Terms that both texts have, in different places."""

    group: str  # "moved", or what has swapped places: "quantity", "name" or "word"
    span: Span
    other_span: Span  # of the same terms if they moved, and else of those that took their place


class Alignment(NamedTuple):
    """One text, set against the other."""

    terms: list[Term]
    other_terms: list[Term]
    partners: dict[int, int]
    changes: list[Change]
    shifts: list[Shift]
    moved: set[int]

    def shift_findings(self, group: str, kind: str) -> Iterator[Finding]:
        return (Finding(kind, span=span, other_span=other) for found, span, other in self.shifts if found == group)


def alignment_of(side: Side) -> Alignment:
    """The texts are aligned in a fixed order, so that swapping them only mirrors the result."""
    own, other = side.own.text, side.other.text
    return _align(own, other)[0] if own <= other else _align(other, own)[1]


@lru_cache(maxsize=1)
def _align(one: str, other: str) -> tuple[Alignment, Alignment]:
    first, second = read_terms(one, other) if one != other else ([], [])
    mark_verbs(first)
    mark_verbs(second)
    links = tile([term.key for term in first], [term.key for term in second], [term.group in CONTENT for term in first])
    swaps = find_swaps(first, second, links)
    swapped = {place for runs in swaps for run in runs for place in run}
    link_numbers_by_place(first, second, links, swapped)
    link_the_rest(first, second, links)
    forward, backward = links.forward, links.backward
    moved = out_of_order(
        {at: there for at, there in forward.items() if at not in swapped and first[at].key == second[there].key}
    )
    shifts = [shift for runs in swaps for shift in _swap_shifts(first, second, links, *runs)]
    for run in linked_runs({place: forward[place] for place in moved}):
        if any(first[place].group in CONTENT for place in run):
            shifts.append(Shift("moved", _span(first, run), _span(second, [forward[place] for place in run])))
    mirrored = [Shift(group, other_span, span) for group, span, other_span in shifts]
    moved_there = {forward[place] for place in moved}
    return (
        Alignment(first, second, forward, list(_changes(first, second, forward)), shifts, moved),
        Alignment(second, first, backward, list(_changes(second, first, backward)), mirrored, moved_there),
    )


def _span(terms: Sequence[Term], run: Sequence[int]) -> Span:
    return terms[run[0]].start, terms[run[-1]].end


def _swap_shifts(first: list[Term], second: list[Term], links: Links, *runs: range) -> Iterator[Shift]:
    left, right = ([place for place in run if first[place].group in CONTENT] for run in runs)
    groups = {first[place].group for place in left} & {first[place].group for place in right}
    group = "quantity" if "quantity" in groups else "name" if "name" in groups else "word"
    for own, other in ((left, right), (right, left)):
        yield Shift(group, _span(first, own), _span(second, [links.forward[place] for place in other]))


def _changes(terms: list[Term], other_terms: list[Term], partners: dict[int, int]) -> Iterator[Change]:
    end = 0  # of the last partner
    for place, term in enumerate(terms):
        if place not in partners:
            yield Change(place, term, None, (end, end))
            continue
        partner = other_terms[partners[place]]
        end = partner.end
        if term.written != partner.written or term.key != partner.key:
            yield Change(place, term, partner, partner.span)
