"""`check`, and the result that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ...inference.loading import Device, Model
from ...inference.pair_scorer import load_scorer
from ...inference.ready import SUPPORTED
from ...modeling.errors import InputError, at
from ...preprocessing.documents.cleaning import Cleaned, resolve_hyphenation
from ...preprocessing.documents.document import CELL_BORDER, FURNITURE, Document
from ...preprocessing.documents.reading import as_document, concatenate
from ...preprocessing.documents.sentences import Sentences
from ...preprocessing.output import RESULTS_FORMAT_VERSION, write_json, write_text
from ..reports import framed
from .reports import as_html, for_terminal
from .scoring import Claim, Scorer, summary_score
from .source import Source

Text = str | os.PathLike[str] | Mapping[str, object] | Document


class SentenceResult(TypedDict):
    span: list[int]  # in the summary
    score: float  # the probability that it is supported
    supported: bool
    evidence: list[list[int]]  # spans in the source
    suspect: list[list[int]]  # spans in the summary
    reasons: list[str]  # one for each suspect span
    note: NotRequired[str]  # why the model's verdict was not taken


class Check:
    """Spans point into `source` and `summary`, the texts as they were read. A blank line joins a source's passages."""

    def __init__(self, source: Source, summary: Document) -> None:
        split = Sentences(summary)
        claims = [index for index, sentence in enumerate(split.items) if sentence.block.kind not in FURNITURE]
        if not source.sentences or not claims:
            raise InputError(f"the {'summary' if source.sentences else 'source'} has no text")
        self.source, self.summary = source.document.text, summary.text
        self._title = f"{summary.name or 'The summary'} against {source.document.name or 'its source'}"
        self._cleaned: list[Cleaned] = [resolve_hyphenation(split.cleaned([index]), self.source) for index in claims]
        self.claims = [Claim(source, cleaned.text.replace(CELL_BORDER, "|")) for cleaned in self._cleaned]

    @property
    def score(self) -> float:
        """From 0 to 1. Higher is more faithful."""
        return round(summary_score([claim.score for claim in self.claims]), 6)

    @property
    def supported(self) -> bool:
        """Whether every sentence is."""
        return all(claim.is_supported for claim in self.claims)

    @property
    def sentences(self) -> list[SentenceResult]:
        results: list[SentenceResult] = []
        for claim, cleaned in zip(self.claims, self._cleaned, strict=True):
            result = SentenceResult(
                span=list(cleaned.source_span((0, len(cleaned.text)))),
                score=round(claim.score, 6),
                supported=claim.is_supported,
                evidence=[list(claim.source.sentences[index].span) for index in claim.evidence],
                suspect=[list(cleaned.source_span(suspect.span)) for suspect in claim.suspects],
                reasons=[suspect.reason for suspect in claim.suspects],
            )
            results.append({**result, "note": claim.note} if claim.note else result)
        return results

    @property
    def html(self) -> str:
        return as_html(self.claims, self._title)

    def as_dict(self) -> dict[str, Any]:
        found = {"score": self.score, "supported": self.supported, "sentences": self.sentences}
        return {"format_version": RESULTS_FORMAT_VERSION, **found, "source": self.source, "summary": self.summary}

    def as_text(self, has_colour: bool = False) -> str:
        return for_terminal(self.claims, has_colour)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON if the name ends so, and else as a page."""
        if Path(path).suffix.lower() == ".json":
            write_json(Path(path), self.as_dict())
        else:
            write_text(Path(path), self.html)

    @property
    def judged_pairs(self) -> list[Sequence[str]]:
        return [(" ".join(claim.premise), claim.text) for claim in self.claims]

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return framed(self.html, self._title)


def check(
    source: Text | Iterable[Text],
    summary: Text,
    *,
    model: Model = SUPPORTED,
    encoding: str | None = None,
    device: Device = None,
    precision: str | None = None,
) -> Check:
    """Check each sentence of a summary or an answer against its source.

    Args:
        source: A string, the `Path` of a file or a dict, or a list of them, such as retrieved passages.
        summary: A string or the `Path` of a file.
        model: What `load_model` takes or gives.
        encoding: Of text files. By default it is detected.
        device, precision: As `load_model` takes them.

    Returns:
        A `Check`, with `score`, `supported` and `sentences`.
    """
    result = Check(read_source(source, encoding), as_document(summary, encoding))
    Scorer(load_scorer(model, device=device, precision=precision)).score(result.claims)
    return result


def check_rows(
    sources: Sequence[Text | Iterable[Text]], summaries: Sequence[Text], scorer: Scorer, first_row: int = 1
) -> Iterator[Check]:
    """One batch. Rows with the same source share its index."""
    results = []
    for row, (source, summary) in enumerate(zip(sources, summaries, strict=True), start=first_row):
        with at(f"row {row}"):
            results.append(Check(read_source(source), as_document(summary)))
    scorer.score([claim for result in results for claim in result.claims])
    return iter(results)


def read_source(given: Text | Iterable[Text], encoding: str | None = None) -> Source:
    is_one = not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping | Document)
    passages: Iterable[Any] = [given] if is_one else given  # type: ignore[assignment]
    # A string stays one until the cache has been asked, so that rows with the same source read it once.
    return _indexed(tuple(one if isinstance(one, str) else as_document(one, encoding) for one in passages), is_one)


@lru_cache(maxsize=8)
def _indexed(passages: tuple[str | Document, ...], is_one: bool) -> Source:
    documents = list(map(as_document, passages))
    return Source(documents[0] if is_one else concatenate(documents))
