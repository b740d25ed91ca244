"""Find partners for the terms that are in no shared run."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from .match_terms import WORDS, Term
from .match_tiling import Links, free_runs
from .match_word_relations import are_spellings, senses_of

_OPERATORS = ("bound", "modal", "negation", "quantifier", "condition", "conjunction", "preposition")
_ALSO_PLAIN_WORDS = ("one", "first", "second", "third", "half")
_NEARBY = 6  # terms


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
    return [topic for topic, _ in senses_of(term.word)] if term.group in WORDS else []


def _facing_gaps(links: Links, first_length: int, second_length: int) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
    """Unlinked runs that have a neighbour in common. Function words go with what follows them, so that side leads."""
    others = free_runs(links.backward, second_length)
    by_stop, by_start = {run.stop: run for run in others}, {run.start: run for run in others}
    runs = free_runs(links.forward, first_length)
    before = [by_stop.get(links.forward.get(run.stop, second_length)) for run in runs]
    after = [by_start.get(links.forward.get(run.start - 1, -1) + 1) for run in runs]
    yield from ((run, other) for run, other in zip(runs, before, strict=True) if other)
    yield from ((run, other) for run, other, seen in zip(runs, after, before, strict=True) if other and other != seen)
