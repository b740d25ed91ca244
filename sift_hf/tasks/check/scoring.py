"""Score claims against their sources, and find their suspect words. Only the sentences that they rest on are parsed.

The figures were chosen on the dev rows of SummEdits, and on the claims of `benchmarks/ready/made_claims.py`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...inference.graphs import quick_parser
from ...inference.pair_scorer import PairScorer
from ...inference.ready import SUPPORTED
from ...modeling.graph import Graph, Span
from ...modeling.match_evidence import FAMILIES
from ...modeling.match_findings import Kind
from ...modeling.match_lexicon import load_lexicon
from ...modeling.match_pairing import Side, match
from ...modeling.match_quantities import Quantity
from ...modeling.match_terms import read_terms
from ...preprocessing.anchors import join_graphs
from .source import Source, word_keys

# In log-odds. The first is for a name or a number that the source lacks.
_IF_MISSING = -2.3
# The ready model was fitted on closer pairs than a summary and its source are, so its score is moved: by the share of
# the claim's edges that the evidence has, at these shares by these amounts. Nearly all is what a faithful copy has.
_SHARES, _SHIFTS = (0.0, 0.8, 1.0), (0.5, 2.1, 3.5)
_MOST_KEPT_GRAPHS = 5000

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


class Suspect(NamedTuple):
    span: Span
    reason: str


@dataclass
class Claim:
    source: Source
    text: str
    evidence: list[int] = field(default_factory=list)  # the source's sentences, in its order
    score: float = 0.0
    suspects: list[Suspect] = field(default_factory=list)
    note: str = ""

    @property
    def is_supported(self) -> bool:
        return self.score > 0.5

    @property
    def premise(self) -> tuple[str, ...]:
        return tuple(self.source.texts[index] for index in self.evidence)


def summary_score(scores: Sequence[float]) -> float:
    """One wrong sentence makes a summary wrong, and two make it worse."""
    return (fmean(scores) + min(scores)) / 2


class Scorer:
    def __init__(self, model: PairScorer) -> None:
        self.model = model
        self.parser = model.classifier.predictor.parser or quick_parser()
        self._graphs: dict[str, Graph] = {}

    def score(self, claims: Sequence[Claim]) -> None:
        if not claims:
            return
        for claim in claims:
            claim.evidence = claim.source.evidence_for(claim.text)
        distinct = {(claim.premise, claim.text): claim for claim in claims}
        self._parse([text for premise, claim in distinct for text in (*premise, claim)])
        texts, graphs = (
            list(zip(*column, strict=True)) for column in zip(*map(self._pair, distinct.values()), strict=True)
        )
        answers = dict(zip(distinct, self.model.predict(texts[0], texts[1], graphs), strict=True))
        for claim in claims:
            probability, prediction = answers[claim.premise, claim.text]
            claim.suspects = missing_from(claim.source, claim.text)
            _, side = match(*self._pair(claim), self.model.classifier.config.graph_control)
            odds = math.exp(self._shift(side) + _IF_MISSING * bool(claim.suspects))
            claim.score = odds * probability / (odds * probability + 1 - probability)
            claim.note = self.model.why_unread(prediction)
            if claim.note:  # nothing has been shown to be supported
                claim.score, claim.suspects = 0.0, []
            elif not claim.is_supported:
                _add_suspects(claim, side)

    def _parse(self, texts: list[str]) -> None:
        if len(self._graphs) > _MOST_KEPT_GRAPHS:
            self._graphs = {text: self._graphs[text] for text in texts if text in self._graphs}
        if new := list({text: None for text in texts if text not in self._graphs}):
            self._graphs |= zip(new, self.parser(new), strict=True)

    def _joined(self, texts: Sequence[str]) -> Graph:
        offsets, graphs = (
            accumulate((len(text) + 1 for text in texts), initial=0),
            [self._graphs[text] for text in texts],
        )
        return join_graphs(list(zip(offsets, graphs, strict=False)), graphs[0].get("formalism", ""))

    def _pair(self, claim: Claim) -> tuple[list[str], list[Graph]]:
        return [" ".join(claim.premise), claim.text], [self._joined(claim.premise), self._graphs[claim.text]]

    def _shift(self, side: Side) -> float:
        if self.model.classifier.config.name_or_path != SUPPORTED:
            return 0.0
        statuses = side.statuses()
        return float(np.interp(statuses.count("kept") / len(statuses) if statuses else 0.5, _SHARES, _SHIFTS))


def _add_suspects(claim: Claim, side: Side) -> None:
    candidates = [*against_evidence(side), *claim.suspects] or list(words_lacking(claim.source, claim.text))
    claim.suspects = []
    for suspect in candidates:
        if not any(_overlap(suspect.span, earlier.span) for earlier in claim.suspects):
            claim.suspects.append(suspect)
    claim.suspects.sort()


def _overlap(one: Span, other: Span) -> bool:
    return one == other or max(one[0], other[0]) < min(one[1], other[1])


def missing_from(source: Source, claim: str) -> list[Suspect]:
    """Names and numbers that the whole source lacks."""
    found = []
    for term in read_terms(load_lexicon(), claim)[0]:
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
            if there or finding.kind == Kind.NEGATION_CHANGED:
                yield Suspect(finding.span, _AGAINST_EVIDENCE[finding.kind].format(there))
    for finding in findings:
        if finding.kind in (Kind.EDGE_CHANGED, Kind.EDGE_LACKS_DEPENDENT_RIVAL):
            head, dependent = finding.nodes
            takers = side.other.dependents.get((side.pairing.partners.get(head, -1), finding.relation))
            if not takers or finding.relation not in _ROLES or len(side.own.neighbours[head]) < 2:
                continue
            # "It" may be the same party, and what a preposition hangs on is the parser's commonest mistake.
            is_pronoun = side.own.lexicon.is_function_word(side.other.words[takers[0]].lower())
            if not is_pronoun and not (
                side.own.lexicon.is_function_word(side.own.words[head].lower()) and finding.relation == "ARG1"
            ):
                reason = f'the source gives this role in "{side.own.words[head]}" to "{side.other.words[takers[0]]}"'
                yield Suspect(side.own.spans[dependent], reason)


def words_lacking(source: Source, claim: str) -> Iterator[Suspect]:
    for term in read_terms(load_lexicon(), claim)[0]:
        if term.group == "word" and term.word.isalpha() and not any(map(source.has_word, word_keys(term.written))):
            yield Suspect(term.span, "the source lacks this word")
