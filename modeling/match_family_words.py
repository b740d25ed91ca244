"""Four families of evidence from the terms that differ: quantities, names, other words, and the characters."""

from collections.abc import Iterator

from .match_alignment import Alignment, TermChange, alignment_of
from .match_findings import Family, Finding, Kind, kinds_between
from .match_pairing import Side
from .match_quantities import DATE, Quantity
from .match_terms import CONTENT, WORDS, Term

_BY_RELATION = {
    "opposite": Kind.OPPOSITE,
    "synonym": Kind.SYNONYM,
    "spelling": Kind.SPELLING_CHANGED,
    "": Kind.WORDING_REPLACED,
}


def _find_quantities(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group not in ("quantity", "bound"):
            if partner and term.lexicon.are_different_symbols(term.cased, partner.cased):
                yield change.finding(Kind.UNIT_CHANGED)
            elif _is_arithmetic(change, alignment) and not (partner and partner.key == term.key):
                yield change.finding(Kind.NUMBER_CHANGED if partner else Kind.NUMBER_UNMATCHED)
        elif partner and partner.key == term.key:
            yield change.finding(Kind.NUMBER_RESPELLED)
        elif term.quantity is None:
            yield change.finding(Kind.BOUND_CHANGED)
        elif partner and partner.quantity:
            yield change.finding(_difference(term.quantity, partner.quantity))
        else:
            yield change.finding(Kind.NUMBER_UNMATCHED)
    yield from alignment.shift_findings("quantity", Kind.NUMBERS_SWAPPED)


def _is_arithmetic(change: TermChange, alignment: Alignment) -> bool:
    """An exponent, a numeral that is not read as a value (三), or an operator before a number."""
    precedes_number = any(term.quantity for term in alignment.terms[change.place + 1 : change.place + 2])
    is_operator = change.term.word in ("+", "−", "×", "÷", "^") and precedes_number
    return is_operator or any(term and term.word.isnumeric() for term in (change.term, change.partner))


def _difference(own: Quantity, other: Quantity) -> Kind:
    if own.amounts == other.amounts and own.unit.base == other.unit.base:
        return Kind.BOUND_CHANGED
    if DATE in (own.unit, other.unit):
        return Kind.DATE_CHANGED
    return Kind.UNIT_CHANGED if own.values == other.values else Kind.NUMBER_CHANGED


QUANTITIES = Family(
    "quantities",
    dict.fromkeys(kinds_between(Kind.NUMBER_CHANGED, Kind.NUMBER_RESPELLED), "quantities"),
    _find_quantities,
)


def changes_name(change: TermChange) -> bool:
    """Whether another name, or a plain word, stands for a name. "Daniel" and "Danielle" share a key, and are two."""
    term, partner = change.term, change.partner
    if partner is None or "name" not in change.groups or term.letters == partner.letters:
        return False
    return term.key != partner.key or not any(map(term.lexicon.is_inflected, (term.word, partner.word)))


def _find_names(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    named_there = {term.key for term in alignment.other_terms}
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if changes_name(change):
            yield change.finding(Kind.NAME_CHANGED)
        elif term.group == "name" and partner is None:
            yield change.finding(Kind.MENTION_CHANGED if term.key in named_there else Kind.NAME_UNMATCHED)
        elif term.group == "pronoun" and (partner is None or term.word != partner.word):
            yield change.finding(Kind.NAME_CHANGED if partner and partner.key != term.key else Kind.MENTION_CHANGED)
    yield from alignment.shift_findings("name", Kind.NAMES_SWAPPED)


NAMES = Family("names", dict.fromkeys(kinds_between(Kind.NAME_CHANGED, Kind.MENTION_CHANGED), "names"), _find_names)


def _find_wording(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if partner is None:
            if term.group == "word":
                yield change.finding(Kind.WORDING_UNMATCHED)
        elif term.letters == partner.letters:
            if term.group not in ("quantity", "punctuation") and term.written.casefold() != partner.written.casefold():
                yield change.finding(Kind.SPELLING_CHANGED)
        elif not change.groups <= WORDS or changes_name(change):
            continue
        elif term.key == partner.key:
            yield change.finding(Kind.INFLECTION_CHANGED)
        elif (relation := change.relation) != "negated":  # which is a matter of grammar
            yield change.finding(_BY_RELATION[relation])
    own, other = (sum(term.group in CONTENT for term in terms) for terms in (alignment.terms, alignment.other_terms))
    if own > other:
        length = len(side.own.text), len(side.other.text)
        yield Finding(Kind.MORE_WORDS, value=own - other, span=(0, length[0]), other_span=(0, length[1]))
    yield from alignment.shift_findings("word", Kind.WORDING_SWAPPED)
    yield from alignment.shift_findings("moved", Kind.WORDING_MOVED)


WORDING = Family("wording", dict.fromkeys(kinds_between(Kind.OPPOSITE, Kind.MORE_WORDS), "wording"), _find_wording)


def _find_surface(side: Side) -> Iterator[Finding]:
    own, other = side.own.text, side.other.text
    if own.split() == other.split():
        yield Finding(Kind.TEXT_IDENTICAL, span=(0, len(own)), other_span=(0, len(other)))
    if own == other:
        return
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group == "punctuation":
            yield change.finding(Kind.PUNCTUATION_CHANGED)
        elif partner and not term.quantity and _differ_in_case(term, partner):
            yield change.finding(Kind.CASE_CHANGED)
    start = _shared_start(own, other)
    tail = _shared_start(own[start:][::-1], other[start:][::-1])
    yield Finding(
        Kind.TEXT_DIFFERS,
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
    dict.fromkeys(kinds_between(Kind.CASE_CHANGED, Kind.TEXT_IDENTICAL), "surface"),
    _find_surface,
)
