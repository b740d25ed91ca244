"""Evidence from the characters: case, punctuation, and how much of a text differs at all."""

from collections.abc import Iterator

from .match_alignment import Alignment, alignment_of
from .match_findings import Family, Finding
from .match_sides import Side
from .match_terms import Term


def _find(side: Side) -> Iterator[Finding]:
    own, other = side.own.text, side.other.text
    if own.split() == other.split():
        yield Finding("text identical", span=(0, len(own)), other_span=(0, len(other)))
    if own == other:
        return
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group == "punctuation":
            yield change.finding("punctuation changed")
        elif partner and not term.quantity and _differ_in_case(term, partner):
            yield change.finding("case changed")
    start = _shared_start(own, other)
    tail = _shared_start(own[start:][::-1], other[start:][::-1])
    yield Finding(
        "text differs",
        value=_percent_changed(alignment),
        span=(start, len(own) - tail),
        other_span=(start, len(other) - tail),
    )


def _differ_in_case(one: Term, other: Term) -> bool:
    """A word that comes to open a sentence takes a capital by rule."""
    return one.opens_sentence == other.opens_sentence and one.written.casefold() == other.written.casefold()


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def _percent_changed(alignment: Alignment) -> int:
    """Of this text's characters, white space aside. At least 1, and 100 for an empty text against any other."""
    spans = {
        change.term.span for change in alignment.changes if not change.partner or change.partner.key != change.term.key
    }
    changed = sum(end - start for start, end in [*spans, *(shift.span for shift in alignment.shifts)])
    total = sum(term.end - term.start for term in alignment.terms)
    if not total:
        return 100 if alignment.other_terms else 1
    return min(max(round(100 * changed / total), 1), 100)


SURFACE = Family(
    "surface",
    dict.fromkeys(["case changed", "punctuation changed", "text differs", "text identical"], "surface"),
    _find,
)
