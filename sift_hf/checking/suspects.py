"""The words of a claim that a reader should look at, and why."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..modeling.graph import Span
from ..modeling.match_evidence import FAMILIES
from ..modeling.match_function_words import FUNCTION_WORDS
from ..modeling.match_numbers import Quantity
from ..modeling.match_sides import Side
from ..modeling.match_terms import read_terms
from .source import Source, word_keys

_AGAINST_EVIDENCE = {
    **dict.fromkeys(
        ["number changed", "unit changed", "date changed", "name changed", "opposite"], 'the source has "{}"'
    ),
    **dict.fromkeys(["numbers swapped", "names swapped"], 'the source has "{}" in this place'),
    "negation changed": "the negation differs",
    "modal changed": 'the source has "{}"',
}
_CAPITALISED_RUN = re.compile(r"(?: [A-Z]\w+)+")
_ROLES = ("ARG1", "ARG2", "ARG3", "nsubj", "obj", "iobj")


class Suspect(NamedTuple):
    span: Span
    reason: str


def missing_from(source: Source, claim: str) -> list[Suspect]:
    """Names and numbers that the whole source lacks."""
    found = []
    for term in read_terms(claim)[0]:
        is_there = all(map(source.has_word, word_keys(term.written)))
        if term.group == "name" and not is_there:
            found.append(Suspect(term.span, "the source lacks this name"))
        elif term.quantity and not is_there and not _has_amounts(source, term.written, term.quantity):
            found.append(Suspect(term.span, "the source lacks this number"))
    return found


def _has_amounts(source: Source, written: str, quantity: Quantity) -> bool:
    digits = [key for key in word_keys(written) if key[0].isdigit()]
    if digits and all(map(source.has_word, digits)):
        return True
    return source.amounts >= set(quantity.amounts) or source.amounts >= set(quantity.values)


def against_evidence(side: Side) -> Iterator[Suspect]:
    """`side` is the claim's, set against the sentences that it rests on."""
    findings = [finding for family in FAMILIES.values() for finding in family.find(side)]
    for finding in findings:
        if finding.kind in _AGAINST_EVIDENCE and finding.span and finding.other_span:
            there = side.other.text[slice(*finding.other_span)]
            if there.istitle() and (rest_of_name := _CAPITALISED_RUN.match(side.other.text, finding.other_span[1])):
                there += rest_of_name[0]
            if there or finding.kind == "negation changed":
                yield Suspect(finding.span, _AGAINST_EVIDENCE[finding.kind].format(there))
    for finding in findings:
        if finding.kind in ("edge changed", "edge lacks dependent, rival"):
            head, dependent = finding.nodes
            takers = side.other.dependents.get((side.pairing.partners.get(head, -1), finding.relation))
            if not takers or finding.relation not in _ROLES or len(side.own.neighbours[head]) < 2:
                continue
            # "It" may be the same party, and what a preposition hangs on is the parser's commonest mistake.
            is_pronoun = (side.other.words[takers[0]].lower(),) in FUNCTION_WORDS
            if not is_pronoun and not (
                (side.own.words[head].lower(),) in FUNCTION_WORDS and finding.relation == "ARG1"
            ):
                reason = f'the source gives this role in "{side.own.words[head]}" to "{side.other.words[takers[0]]}"'
                yield Suspect(side.own.spans[dependent], reason)


def words_lacking(source: Source, claim: str) -> Iterator[Suspect]:
    for term in read_terms(claim)[0]:
        if term.group == "word" and term.word.isalpha() and not any(map(source.has_word, word_keys(term.written))):
            yield Suspect(term.span, "the source lacks this word")
