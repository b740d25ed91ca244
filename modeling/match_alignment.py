"""Which term of one text stands for which of the other. The families that read the texts alone all start from this."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from .graph import Span
from .match_findings import Finding, Kind
from .match_lexicon import Lexicon, are_spellings
from .match_pairing import Side
from .match_terms import CONTENT, WORDS, Term, mark_verbs, read_terms, turns_voice
from .match_tiling import Links, exchanged_runs, free_runs, linked_runs, out_of_order, tile

_OPERATORS = ("bound", "modal", "negation", "quantifier", "condition", "conjunction", "preposition")
_ALSO_PLAIN_WORDS = ("one", "first", "second", "third", "half")

_LIST_JOINTS = ("and", "or", "and/or", "nor", ",", ";", "/")
_NEARBY, _FARTHEST = 6, 24  # in terms


class TermChange(NamedTuple):
    """A term that is written otherwise in the other text, or has no partner there."""

    place: int
    term: Term
    partner: Term | None
    other_span: Span

    def finding(self, kind: Kind, relation: str = "") -> Finding:
        return Finding(kind, relation=relation, span=self.term.span, other_span=self.other_span)

    @property
    def relation(self) -> str:
        """Of the two words, as `Lexicon.relation_of` gives it."""
        return self.term.lexicon.relation_of(self.term.word, self.partner.word) if self.partner else ""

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
    changes: list[TermChange]
    shifts: list[Shift]
    moved: set[int]

    def shift_findings(self, group: str, kind: Kind) -> Iterator[Finding]:
        return (Finding(kind, span=span, other_span=other) for found, span, other in self.shifts if found == group)


def alignment_of(side: Side) -> Alignment:
    """The texts are aligned in a fixed order, so that swapping them only mirrors the result."""
    own, other, lexicon = side.own.text, side.other.text, side.own.lexicon
    return _align(own, other, lexicon)[0] if own <= other else _align(other, own, lexicon)[1]


@lru_cache(maxsize=1)
def _align(one: str, other: str, lexicon: Lexicon) -> tuple[Alignment, Alignment]:
    first, second = read_terms(lexicon, one, other) if one != other else ([], [])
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


def _changes(terms: list[Term], other_terms: list[Term], partners: dict[int, int]) -> Iterator[TermChange]:
    end = 0  # of the last partner
    for place, term in enumerate(terms):
        if place not in partners:
            yield TermChange(place, term, None, (end, end))
            continue
        partner = other_terms[partners[place]]
        end = partner.end
        if term.written != partner.written or term.key != partner.key:
            yield TermChange(place, term, partner, partner.span)


def link_numbers_by_place(first: list[Term], second: list[Term], links: Links, swapped: set[int]) -> None:
    """From "3 cats, 4 dogs" to "4 cats, 5 dogs", the 4 has not moved."""
    places = []
    for one in range(len(first)):
        if first[one].quantity and one not in swapped:
            other = links.forward.get(one - 1, -2 if one else -1) + 1
            is_between = other >= 0 and links.forward.get(one + 1) == other + 1
            if is_between and second[other].quantity and links.backward.get(other) not in swapped:
                places.append((one, other))
    for one, other in places:
        links.add(one, other)


def link_the_rest(first: list[Term], second: list[Term], links: Links) -> None:
    """The surest partners first, and those in one place before those that are apart."""

    def link(ones: Sequence[int], others: Sequence[int], traits: Callable[[Term], Iterable[str]]) -> None:
        """Links free terms that share a trait, in their order."""
        ones = [one for one in ones if one not in links.forward]
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for other in others if ones else ():
            for trait in traits(second[other]) if other not in links.backward else ():
                waiting[trait].append(other)
        for one in ones if waiting else ():
            queues = (waiting[trait] for trait in traits(first[one]) if trait in waiting)
            free = (other for queue in queues for other in _draining(queue) if other not in links.backward)
            if (partner := next(free, None)) is not None:
                links.add(one, partner)

    gaps = list(_facing_gaps(links, len(first), len(second)))
    for ones, others in gaps:
        link(ones, others, _key)
        link(ones, others, _topics)
        link(ones, others, _group_among(*_OPERATORS, "quantity", "auxiliary", "punctuation"))
    for terms, linked in ((first, links.forward), (second, links.backward)):
        for place, term in enumerate(terms):
            if term.word in _ALSO_PLAIN_WORDS and place not in linked:  # with no number against it, it is seldom one
                term.group, term.key, term.quantity = "word", term.word, None
    for traits in (_key, _topics, _group_among("modal", "condition", "bound")):
        link(range(len(first)), range(len(second)), traits)
    for ones, others in gaps:
        for one, other in product(ones[:_NEARBY], others[:_NEARBY]):
            is_free = one not in links.forward and other not in links.backward
            are_words = first[one].group in WORDS and second[other].group in WORDS
            if is_free and are_words and are_spellings(first[one].word, second[other].word):
                links.add(one, other)
        link(ones, others, _group_among("name"))
        link(ones, others, _group_among("word"))
        if max(len(ones), len(others)) <= _NEARBY // 2:  # in a longer rewriting, these would meet by chance
            link(ones, others, _group_among("pronoun", "filler"))
            link(ones, others, lambda term: ["either"] if term.group in WORDS else [])


def _draining(queue: deque[int]) -> Iterator[int]:
    while queue:
        yield queue.popleft()


def _key(term: Term) -> list[str]:
    return [term.key]


def _group_among(*groups: str) -> Callable[[Term], list[str]]:
    return lambda term: [term.group] if term.group in groups else []


def _topics(term: Term) -> list[str]:
    if term.quantity:
        return [f"value {term.quantity.values}", f"unit {term.quantity.unit.base}"]
    return [topic for topic, _ in term.lexicon.senses_of(term.word)] if term.group in WORDS else []


def _facing_gaps(links: Links, first_length: int, second_length: int) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
    """Unlinked runs that have a neighbour in common. Function words go with what follows them, so that side leads."""
    others = free_runs(links.backward, second_length)
    by_stop, by_start = {run.stop: run for run in others}, {run.start: run for run in others}
    runs = free_runs(links.forward, first_length)
    before = [by_stop.get(links.forward.get(run.stop, second_length)) for run in runs]
    after = [by_start.get(links.forward.get(run.start - 1, -1) + 1) for run in runs]
    yield from ((run, other) for run, other in zip(runs, before, strict=True) if other)
    yield from ((run, other) for run, other, seen in zip(runs, after, before, strict=True) if other and other != seen)


def find_swaps(first: list[Term], second: list[Term], links: Links) -> list[tuple[range, range]]:
    """Pairs of runs of `first`."""
    return [runs for runs in exchanged_runs(links) if _is_swap(first, second, links, *runs)]


def _is_swap(first: list[Term], second: list[Term], links: Links, left: range, right: range) -> bool:
    """Two runs that trade places have swapped roles if the same words stand between them, and in the same voice."""
    if not all(any(first[place].group in CONTENT for place in run) for run in (left, right)):
        return False
    here, there = range(left.stop, right.start), range(links.forward[right[-1]] + 1, links.forward[left.start])
    if _only_joins(first, left.start, here) or _only_joins(second, links.forward[right.start], there):
        return False
    here, there = here[:_FARTHEST], there[:_FARTHEST]
    keys, other_keys = {first[place].key for place in here}, {second[place].key for place in there}
    if 2 * len(keys & other_keys) < min(len(keys), len(other_keys)):
        return False
    linked = [(place, links.forward[place]) for place in here if place in links.forward]
    return not any(
        turns_voice(first, one, second, other) or turns_voice(second, other, first, one) for one, other in linked
    )


def _only_joins(terms: list[Term], start: int, between: range) -> bool:
    """Whether the order of two runs, the first of them at `start`, says nothing."""
    ends = between if len(between) <= _FARTHEST else [*between[:_NEARBY], *between[-_NEARBY:]]
    words = [terms[place] for place in ends if terms[place].key not in ("the", "a", '"')]
    keys = [term.key for term in words]
    if keys in ([], ["be"], ["("]) or words[0].word == "'s":  # "the consent of the landlord", "the landlord's consent"
        return True
    if keys[0] in _LIST_JOINTS and (keys[-1] in _LIST_JOINTS or all(term.group == "preposition" for term in words[1:])):
        return True
    before = [term.key for term in terms[max(start - 2, 0) : start] if term.key not in ("the", "a")]
    return words[0].group == "preposition" and keys == before[-1:] != ["of"]  # "in Rome in 1990"
