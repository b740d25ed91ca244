"""The suspect words of an unsupported claim, and what can be said against them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...inference.graphs import quick_parser
from ...modeling.graph import Span
from ...modeling.match_evidence import FAMILIES
from ...modeling.match_findings import Finding, Kind
from ...modeling.match_lexicon import load_lexicon
from ...modeling.match_pairing import Side, match
from ...modeling.match_terms import Term, read_terms
from ...modeling.verifier_marks import Mark, compare_amounts
from .claims import Claim
from .source import Source, word_keys

_AGAINST_EVIDENCE = {
    **dict.fromkeys(
        [Kind.NUMBER_CHANGED, Kind.UNIT_CHANGED, Kind.DATE_CHANGED, Kind.NAME_CHANGED, Kind.OPPOSITE],
        'the source has "{}"',
    ),
    **dict.fromkeys([Kind.NUMBERS_SWAPPED, Kind.NAMES_SWAPPED], 'the source has "{}" in this place'),
    Kind.NEGATION_CHANGED: "the negation differs",
    Kind.MODAL_CHANGED: 'the source has "{}"',
}
_CAPITALISED_RUN = re.compile(r"(?: [A-Z]\w+)+")
_ROLES = ("ARG1", "ARG2", "ARG3", "nsubj", "obj", "iobj")
_SHORT_ANSWER = 5  # words. In "Yes, it does.", no word is to be looked for.


class Suspect(NamedTuple):
    span: Span
    reason: str  # empty if there is nothing certain to say


def find_suspects(
    source: Source, claim: Claim, evidence: Sequence[str], words: Sequence[tuple[Span, float]]
) -> list[Suspect]:
    """`words` are a verifier's verdicts. With any other model, the words are those that there is a reason for."""
    terms = read_terms(load_lexicon(), claim.text)[0]
    reasons = [*(_against_evidence(evidence[0], claim.text) if evidence else ()), *_missing_from(source, terms)]
    is_reply = bool(claim.context) and len(terms) <= _SHORT_ANSWER
    lacking = [] if is_reply else [term for term in terms if term.group == "word" and _is_lacking(source, term)]
    if not words:
        found = reasons or [Suspect(term.span, "the source lacks this word") for term in lacking]
        return sorted(
            one for at, one in enumerate(found) if not any(_overlap(one.span, other.span) for other in found[:at])
        )
    suspects = []
    for span in _likeliest_runs(words):
        if found := [one for one in reasons if _overlap(one.span, span)]:
            # A reason says which words it is about, where they are not the whole of the span.
            about = claim.text[slice(*found[0].span)]
            is_whole = claim.text[slice(*span)] in about or not about or f'"{about}"' in found[0].reason
            reason = found[0].reason if is_whole else f'for "{about}", {found[0].reason}'
        else:
            absent = ", ".join(f'"{term.written}"' for term in lacking if _overlap(term.span, span))
            reason = absent and f"the source lacks {absent}"
        suspects.append(Suspect(span, reason))
    return suspects


def _likeliest_runs(words: Sequence[tuple[Span, float]]) -> Iterator[Span]:
    """Of words that are at least half as likely to be unsupported as the likeliest."""
    least = max(probability for _, probability in words) / 2
    for is_suspect, run in groupby(words, key=lambda word: word[1] >= least):
        if is_suspect:
            spans = [span for span, _ in run]
            yield spans[0][0], spans[-1][1]


def _overlap(one: Span, other: Span) -> bool:
    return max(one[0], other[0]) < min(one[1], other[1]) or other[0] <= one[0] == one[1] <= other[1]


def _is_lacking(source: Source, term: Term) -> bool:
    return term.word.isalpha() and not any(map(source.has_word, word_keys(term.written)))


def _missing_from(source: Source, terms: Sequence[Term]) -> Iterator[Suspect]:
    for term in terms:
        if term.group == "name" and not term.opens_sentence and _is_lacking(source, term):
            yield Suspect(term.span, f'the source lacks the name "{term.written}"')
        elif term.quantity and not all(map(source.has_word, word_keys(term.written))):
            is_absent = compare_amounts(term.quantity, source.quantities) == Mark.AMOUNT_ABSENT
            yield from [Suspect(term.span, f'the source lacks "{term.written}"')] * is_absent


def _against_evidence(evidence: str, claim: str) -> Iterator[Suspect]:
    _, side = match([evidence, claim], quick_parser()([evidence, claim]))
    findings = [finding for family in FAMILIES.values() for finding in family.find(side)]
    for finding in findings:
        if finding.kind in _AGAINST_EVIDENCE and finding.span and finding.other_span:
            there = evidence[slice(*finding.other_span)]
            if there.istitle() and (rest_of_name := _CAPITALISED_RUN.match(evidence, finding.other_span[1])):
                there += rest_of_name[0]
            if finding.kind == Kind.NEGATION_CHANGED or (there and not _agree(claim[slice(*finding.span)], there)):
                yield Suspect(finding.span, _AGAINST_EVIDENCE[finding.kind].format(there))
    yield from filter(None, (_other_role(side, finding) for finding in findings))


def _agree(claimed: str, given: str) -> bool:
    """As "$75 per month" does with "$75", and "45 to 50" with "47"."""
    ours, theirs = (
        [term.quantity for term in terms if term.quantity] for terms in read_terms(load_lexicon(), claimed, given)
    )
    return any(compare_amounts(quantity, theirs) in (Mark.AMOUNT_EQUAL, Mark.AMOUNT_WITHIN) for quantity in ours)


def _other_role(side: Side, finding: Finding) -> Suspect | None:
    if finding.kind not in (Kind.EDGE_CHANGED, Kind.EDGE_LACKS_DEPENDENT_RIVAL) or finding.relation not in _ROLES:
        return None
    head, dependent = finding.nodes
    takers = side.other.dependents.get((side.pairing.partners.get(head, -1), finding.relation))
    if not takers or len(side.own.neighbours[head]) < 2:
        return None
    verb, taker, is_function_word = side.own.words[head], side.other.words[takers[0]], side.own.lexicon.is_function_word
    # "It" may be the same party, and what a preposition hangs on is the parser's commonest mistake.
    if is_function_word(taker.lower()) or (is_function_word(verb.lower()) and finding.relation == "ARG1"):
        return None
    return Suspect(side.own.spans[dependent], f'the source gives this role in "{verb}" to "{taker}"')
