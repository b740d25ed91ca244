"""`check`, and the result that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ...inference.loading import Device, Model
from ...inference.pair_scorer import load_scorer
from ...inference.ready import GROUNDED
from ...modeling.errors import InputError, at, excerpt
from ...preprocessing.documents.document import Document
from ...preprocessing.documents.reading import as_document
from ...preprocessing.output import RESULTS_FORMAT_VERSION, write_json, write_text
from ..reports import framed
from .claims import read_claims
from .reports import as_html, for_terminal
from .scoring import Scorer, Verdict, answer_score
from .source import Source, read_source

Text = str | os.PathLike[str] | Mapping[str, object] | Document


class CitationResult(TypedDict):
    passage: int  # from 1
    supports: bool


class SentenceResult(TypedDict):
    span: list[int]  # in the summary
    score: float  # the probability that it is supported, or claims nothing
    supported: bool
    is_claim: bool  # a greeting, a lead-in or a refusal is none
    evidence: list[list[int]]  # spans in the source, the best first
    suspect: list[list[int]]  # spans in the summary
    reasons: list[str]  # one for each suspect span, which is empty if there is nothing certain to say
    citations: list[CitationResult]  # the passages that its marks name
    note: NotRequired[str]  # why the model's verdict was not taken


class Check:
    """Spans point into `source` and `summary`, the texts as they were read. A blank line joins a source's passages."""

    def __init__(self, source: Source, summary: Document, question: str | None = None) -> None:
        if not isinstance(question, str | None):
            raise InputError(f"the question must be a text, not {excerpt(question)}")
        self.source, self.summary, self.question = source.document.text, summary.text, question
        self._title = f"{summary.name or 'The answer'} against {source.document.name or 'its source'}"
        self.verdicts = [Verdict(source, claim) for claim in read_claims(summary, source, question)]

    @property
    def score(self) -> float:
        """The probability that all of it is supported."""
        return float(f"{answer_score(self.verdicts):.6g}")

    @property
    def supported(self) -> bool:
        """Whether every sentence is."""
        return all(verdict.is_supported for verdict in self.verdicts)

    @property
    def makes_claim(self) -> bool:
        """False if it only greets or declines."""
        return any(verdict.is_claim for verdict in self.verdicts)

    @property
    def sentences(self) -> list[SentenceResult]:
        return list(map(_as_result, self.verdicts))

    @property
    def html(self) -> str:
        return as_html(self.verdicts, self._title, self.question)

    def as_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("score", "supported", "makes_claim", "sentences")}
        texts = {"source": self.source, "question": self.question, "summary": self.summary}
        return {"format_version": RESULTS_FORMAT_VERSION, **found, **texts}

    def as_text(self, has_colour: bool = False) -> str:
        return for_terminal(self.verdicts, has_colour)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON if the name ends so, and else as a page."""
        if Path(path).suffix.lower() == ".json":
            write_json(Path(path), self.as_dict())
        else:
            write_text(Path(path), self.html)

    @property
    def judged_pairs(self) -> list[Sequence[str]]:
        return [verdict.pair for verdict in self.verdicts if verdict.is_claim]

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return framed(self.html, self._title)


def _as_result(verdict: Verdict) -> SentenceResult:
    evidence = dict.fromkeys(verdict.source.excerpts[index].span for index in verdict.evidence.best)
    result = SentenceResult(
        span=list(verdict.claim.span),
        score=round(verdict.score, 6),
        supported=verdict.is_supported,
        is_claim=verdict.is_claim,
        evidence=list(map(list, evidence)),
        suspect=[list(verdict.claim.cleaned.source_span(suspect.span)) for suspect in verdict.suspects],
        reasons=[suspect.reason for suspect in verdict.suspects],
        citations=[{"passage": passage, "supports": supports} for passage, supports in verdict.citations],
    )
    return {**result, "note": verdict.note} if verdict.note else result


def check(
    source: Text | Iterable[Text],
    summary: Text,
    question: str | None = None,
    *,
    model: Model = GROUNDED,
    encoding: str | None = None,
    device: Device = None,
    precision: str | None = None,
) -> Check:
    """Check each sentence of a summary or an answer against its source.

    Args:
        source: A string, the `Path` of a file or a dict, or a list of them, such as retrieved passages.
        summary: A string or the `Path` of a file.
        question: What was asked, without which "Yes." cannot be judged.
        model: What `load_model` takes or gives.
        encoding: Of text files. By default it is detected.
        device, precision: As `load_model` takes them.

    Returns:
        A `Check`, with `score`, `supported`, `makes_claim` and `sentences`.
    """
    result = Check(read_source(source, encoding), as_document(summary, encoding), question)
    Scorer(load_scorer(model, device=device, precision=precision)).score(result.verdicts)
    return result


def check_rows(rows: Iterable[Sequence[Any]], scorer: Scorer, first_row: int = 1) -> Iterator[Check]:
    """One batch of sources, summaries and questions. Rows with the same source share its index."""
    results = []
    for row, (source, summary, question) in enumerate(rows, start=first_row):
        with at(f"row {row}"):
            results.append(Check(read_source(source), as_document(summary), question))
    scorer.score([verdict for result in results for verdict in result.verdicts])
    return iter(results)
