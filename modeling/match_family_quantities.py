"""Evidence from numbers, dates and times, compared as values."""

from collections.abc import Iterator

from .match_alignment import alignment_of
from .match_dates import DATE
from .match_findings import Family, Finding
from .match_numbers import Quantity
from .match_sides import Side

_WEIGHTY = ("number changed", "unit changed", "bound changed", "date changed", "number unmatched", "numbers swapped")


def _find(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group not in ("quantity", "bound"):
            continue
        if partner and partner.key == term.key:
            yield change.finding("number respelled")
        elif term.quantity is None:
            yield change.finding("bound changed")
        elif partner and partner.quantity:
            yield change.finding(_difference(term.quantity, partner.quantity))
        else:
            yield change.finding("number unmatched")
    yield from alignment.shift_findings("quantity", "numbers swapped")


def _difference(own: Quantity, other: Quantity) -> str:
    if own.amounts == other.amounts and own.unit.base == other.unit.base:
        return "bound changed"
    if DATE in (own.unit, other.unit):
        return "date changed"
    return "unit changed" if own.values == other.values else "number changed"


QUANTITIES = Family(
    "quantities", dict.fromkeys([*_WEIGHTY, "number respelled"], "quantities"), _find, weighty=frozenset(_WEIGHTY)
)
