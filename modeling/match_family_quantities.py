"""Evidence from numbers, dates and times, compared as values."""

from collections.abc import Iterator

from .match_alignment import Alignment, Change, alignment_of
from .match_dates import DATE
from .match_findings import Family, Finding
from .match_numbers import Quantity
from .match_sides import Side
from .match_units import are_different_symbols

_WEIGHTY = ("number changed", "unit changed", "bound changed", "date changed", "number unmatched", "numbers swapped")


def _find(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group not in ("quantity", "bound"):
            if partner and are_different_symbols(term.cased, partner.cased):
                yield change.finding("unit changed")
            elif _is_arithmetic(change, alignment) and not (partner and partner.key == term.key):
                yield change.finding("number changed" if partner else "number unmatched")
        elif partner and partner.key == term.key:
            yield change.finding("number respelled")
        elif term.quantity is None:
            yield change.finding("bound changed")
        elif partner and partner.quantity:
            yield change.finding(_difference(term.quantity, partner.quantity))
        else:
            yield change.finding("number unmatched")
    yield from alignment.shift_findings("quantity", "numbers swapped")


def _is_arithmetic(change: Change, alignment: Alignment) -> bool:
    """An exponent, a numeral that is not read as a value (三), or an operator before a number."""
    precedes_number = any(term.quantity for term in alignment.terms[change.place + 1 : change.place + 2])
    is_operator = change.term.word in ("+", "−", "×", "÷", "^") and precedes_number
    return is_operator or any(term and term.word.isnumeric() for term in (change.term, change.partner))


def _difference(own: Quantity, other: Quantity) -> str:
    if own.amounts == other.amounts and own.unit.base == other.unit.base:
        return "bound changed"
    if DATE in (own.unit, other.unit):
        return "date changed"
    return "unit changed" if own.values == other.values else "number changed"


QUANTITIES = Family(
    "quantities", dict.fromkeys([*_WEIGHTY, "number respelled"], "quantities"), _find, weighty=frozenset(_WEIGHTY)
)
