"""Score claims against their sources. Only the sentences that a claim rests on are parsed, and each of them once.

The figures were chosen on the dev rows of SummEdits, and on the claims of `benchmarks/ready/made_claims.py`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean

import numpy as np

from ..modeling.graph import Graph, Span
from ..modeling.match_sides import Side, match
from ..parsers.quick import quick_parser
from ..prediction.chances import Agreement
from ..preprocessing.anchors import join_graphs
from ..ready.heads import SUPPORTED
from .source import Source
from .suspects import Suspect, against_evidence, missing_from, words_lacking

# In log-odds. The first is for a name or a number that the source lacks.
_IF_MISSING = -2.3
# The ready model was fitted on closer pairs than a summary and its source are, so its score is moved: by the share of
# the claim's edges that the evidence has, at these shares by these amounts. Nearly all is what a faithful copy has.
_SHARES, _SHIFTS = (0.0, 0.8, 1.0), (0.5, 2.1, 3.5)
_MOST_KEPT_GRAPHS = 5000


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
    def __init__(self, model: Agreement) -> None:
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
            chance, prediction = answers[claim.premise, claim.text]
            claim.suspects = missing_from(claim.source, claim.text)
            _, side = match(*self._pair(claim), self.model.classifier.config.graph_control)
            odds = math.exp(self._shift(side) + _IF_MISSING * bool(claim.suspects))
            claim.score = odds * chance / (odds * chance + 1 - chance)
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
