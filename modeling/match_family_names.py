"""Evidence from who and what is named: capitalised words, and the pronouns for people."""

from collections.abc import Iterator

from .match_alignment import Change, alignment_of
from .match_findings import Family, Finding
from .match_sides import Side
from .match_word_forms import is_inflected

_WEIGHTY = ("name changed", "name unmatched", "names swapped")


def changes_name(change: Change) -> bool:
    """Whether another name, or a plain word, stands for a name. "Daniel" and "Danielle" share a key, and are two."""
    term, partner = change.term, change.partner
    if partner is None or "name" not in change.groups or term.letters == partner.letters:
        return False
    return term.key != partner.key or not (is_inflected(term.word) or is_inflected(partner.word))


def _find(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    named_there = {term.key for term in alignment.other_terms}
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if changes_name(change):
            yield change.finding("name changed")
        elif term.group == "name" and partner is None:
            yield change.finding("mention changed" if term.key in named_there else "name unmatched")
        elif term.group == "pronoun" and (partner is None or term.word != partner.word):
            yield change.finding("name changed" if partner and partner.key != term.key else "mention changed")
    yield from alignment.shift_findings("name", "names swapped")


NAMES = Family("names", dict.fromkeys([*_WEIGHTY, "mention changed"], "names"), _find, weighty=frozenset(_WEIGHTY))
