"""Tell two phrases that have swapped roles from two that were only reordered."""

from .match_terms import CONTENT, Term
from .match_tiling import Links, exchanged_runs
from .match_verbs import turns_voice

_LIST_JOINTS = ("and", "or", "and/or", "nor", ",", ";", "/")
_NEARBY, _FARTHEST = 6, 24  # in terms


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
