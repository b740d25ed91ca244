"""Judge claims against the evidence that their sources have for them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...inference.graphs import quick_embedder
from ...inference.pair_scorer import PairScorer
from ...modeling.prediction import Prediction
from ...modeling.verifier_marks import NO_CLAIM
from .claims import Claim
from .source import Embed, Evidence, Source
from .suspects import Suspect, find_suspects

_SHORT_ANSWER = 4  # words
_TIE_BREAK = 0.001  # so that a second wrong claim ranks an answer lower

Pair = tuple[str, str]


class Citation(NamedTuple):
    passage: int  # from 1
    supports: bool


@dataclass
class Verdict:
    """`Scorer` fills it in."""

    source: Source
    claim: Claim
    evidence: Evidence = field(default_factory=Evidence)
    pair: Pair = ("", "")  # as the model read it
    score: float = 0.0
    is_claim: bool = True
    suspects: list[Suspect] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    note: str = ""

    @property
    def is_supported(self) -> bool:
        return self.score > 0.5

    @property
    def best_evidence(self) -> list[str]:
        return [self.source.texts[index] for index in self.evidence.best]


def answer_score(verdicts: Sequence[Verdict]) -> float:
    """The probability that every claim is supported. Errors come together, so the product would be far too low."""
    least, *others = sorted(verdict.score for verdict in verdicts if verdict.is_claim) or [1.0]
    return least * math.prod(others) ** _TIE_BREAK


class Scorer:
    def __init__(self, model: PairScorer) -> None:
        self.model, self.config = model, model.classifier.config
        self.embed: Embed | None = None
        if self.config.is_judge or self.config.is_verifier:
            self.embed = model.classifier.predictor.embed if self.config.is_judge else quick_embedder()

    def score(self, verdicts: Sequence[Verdict]) -> None:
        for verdict in verdicts:
            verdict.evidence, verdict.pair = self._read(verdict)
        for verdict, (score, prediction) in zip(verdicts, self._predict([one.pair for one in verdicts]), strict=True):
            verdict.note = self.model.why_unread(prediction)
            if verdict.note:  # nothing has been shown to be supported
                continue
            verdict.score = score
            if not verdict.is_supported:
                shift = len(verdict.pair[1]) - len(verdict.claim.text)
                words = [((start - shift, end - shift), probability) for (start, end), probability in prediction.words]
                verdict.suspects = find_suspects(verdict.source, verdict.claim, verdict.best_evidence, words)
            elif self.config.is_verifier and self.model.classifier.labels[prediction.logits.argmax()] == NO_CLAIM:
                verdict.is_claim, verdict.evidence = False, Evidence()
        for verdict in verdicts:
            if verdict.is_claim:
                verdict.citations = list(map(Citation, verdict.claim.cited, self._cited_support(verdict)))

    def _read(self, verdict: Verdict, passages: Sequence[int] = ()) -> tuple[Evidence, Pair]:
        claim = verdict.claim
        evidence = verdict.source.evidence_for(claim.text, claim.context, self.embed, passages)
        if self.config.is_verifier:
            return evidence, (evidence.text, claim.with_context)
        # Another model would take the context for a part of the claim, but "Yes." says nothing without it.
        context = claim.context if len(claim.text.split()) <= _SHORT_ANSWER else ""
        return evidence, (evidence.text, f"{context} {claim.text}".lstrip())

    def _predict(self, pairs: Sequence[Pair]) -> list[tuple[float, Prediction]]:
        distinct = list(dict.fromkeys(pairs))
        found = self.model.predict([pair[0] for pair in distinct], [pair[1] for pair in distinct])
        return list(map(dict(zip(distinct, found, strict=True)).__getitem__, pairs))

    def _cited_support(self, verdict: Verdict) -> list[bool]:
        """Each cited passage alone. If none is enough, they may be so together."""
        cited = verdict.claim.cited
        if not (cited and verdict.is_supported and verdict.source.num_passages > 1):
            return [verdict.is_supported] * len(cited)
        alone = [self._is_supported_by(verdict, [one]) for one in cited]
        return alone if any(alone) or len(cited) == 1 else [self._is_supported_by(verdict, cited)] * len(cited)

    def _is_supported_by(self, verdict: Verdict, passages: Sequence[int]) -> bool:
        _, pair = self._read(verdict, passages)
        return bool(pair[0]) and self._predict([pair])[0][0] > 0.5
