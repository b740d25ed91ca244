"""Find the pairs of texts that mean the same. No step holds all pairs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from tqdm.auto import tqdm

from ...inference.pair_scorer import PairScorer, load_scorer
from ...inference.ready import SAME_MEANING
from ...modeling.errors import InputError, at
from ...modeling.graph import check_text

MAX_TEXTS = 1_000_000  # that differ; the search is exact, and beyond this it would take longer than the judge
# These were chosen on a pool of QQP's training questions.
_LEAST_COSINE = 0.65
# The ready model is strict, as edits need. Among questions, closeness counts too: so many log-odds at these cosines.
_COSINES, _SHIFTS = (_LEAST_COSINE, 0.95), (-5.5, 2.0)
_MOST_LOG_ODDS = 3.0  # that the ready model gives to texts that are so far apart
_EMBEDDED_AT_ONCE, _COSINES_AT_ONCE, _JUDGED_AT_ONCE = 1024, 2**25, 256

# Takes a stage's name, its number of items, those of a shard, and what to do with each shard.
Run = Callable[[str, int, int, Callable[[range], np.ndarray]], Callable[[], Iterable[np.ndarray]]]


class PairResult(TypedDict):
    first: int  # a position among the texts
    second: int  # a later one, or one among the known texts
    score: float


class Distinct(NamedTuple):
    """A list's texts without their copies, and without blanks. Spacing makes no difference."""

    texts: list[str]
    rows: list[list[int]]  # where each stands

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Distinct":
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            with at(f"row {row + 1}"):
                check_text(text)
            if key := " ".join(text.split()):
                rows.setdefault(key, []).append(row)
            if len(rows) > MAX_TEXTS:
                raise InputError(f"there are over {MAX_TEXTS:,} different texts, which is the limit: split them")
        return cls(list(rows), list(rows.values()))


class Judged(NamedTuple):
    """Every candidate pair of distinct texts, with its score."""

    pairs: np.ndarray  # [pair, 2]: a text, and a later one or a known one
    scores: np.ndarray
    embeddings: np.ndarray


def run_in_memory(
    stage: str, count: int, size: int, compute: Callable[[range], np.ndarray]
) -> Callable[[], list[np.ndarray]]:
    results = []
    with tqdm(desc=stage, total=count, unit=" rows", delay=3) as bar:
        for start in range(0, count, size):
            results.append(compute(rows := range(start, min(start + size, count))))
            bar.update(len(rows))
    return lambda: results


def judge_candidates(
    texts: Sequence[str],
    known: Sequence[str] | None,
    model: PairScorer,
    neighbours: int,
    threshold: float,
    run: Run = run_in_memory,
) -> Judged:
    """Each text with its nearest others, or with its nearest among the `known`."""
    if neighbours < 1:
        raise InputError("the number of neighbours must be at least 1")
    others = texts if known is None else known
    if not texts or len(others) < 1 + (known is None):
        return Judged(np.zeros((0, 2), int), np.zeros(0), np.zeros((len(texts), 0)))
    has_embeddings = model.classifier.config.is_judge
    embed = (model if has_embeddings else load_scorer(SAME_MEANING)).classifier.predictor.embed
    every = [*texts, *(known or ())]
    embedded = _joined(
        run("Embedding", len(every), _EMBEDDED_AT_ONCE, lambda rows: embed(every[rows.start : rows.stop]))
    )
    embeddings, of_others = embedded[: len(texts)], embedded[-len(others) :]
    count = min(neighbours + (known is None), len(others))

    is_ready, least_cosine = model.classifier.config.name_or_path == SAME_MEANING, _LEAST_COSINE
    if is_ready and threshold > 0:  # a pair that is farther apart could not pass, whatever the judge said
        least_cosine = float(np.interp(np.log(threshold / (1 - threshold)) - _MOST_LOG_ODDS, _SHIFTS, _COSINES))

    def search(rows: range) -> np.ndarray:
        cosines = embeddings[rows.start : rows.stop] @ of_others.T
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        row, rank = np.nonzero(np.take_along_axis(cosines, nearest, axis=1) >= least_cosine)
        return np.column_stack([rows.start + row, nearest[row, rank]])

    pairs = _joined(run("Searching", len(texts), _COSINES_AT_ONCE // len(others) + 1, search))
    if known is None:
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)

    def judge(rows: range) -> np.ndarray:
        firsts, seconds = pairs[rows.start : rows.stop].T
        answers = list(model.predict([texts[at] for at in firsts], [others[at] for at in seconds]))
        probabilities = np.array([probability for probability, _ in answers])
        if is_ready:
            probabilities = with_closeness(probabilities, (embeddings[firsts] * of_others[seconds]).sum(axis=1))
        for index, (_, prediction) in enumerate(answers):
            first, second = prediction.example.texts
            if first == second or model.why_unread(prediction, both_ways=True):
                probabilities[index] = first == second
        return probabilities

    return Judged(pairs, _joined(run("Judging", len(pairs), _JUDGED_AT_ONCE, judge)), embeddings)


def with_closeness(probabilities: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    odds = np.exp(np.interp(cosines, _COSINES, _SHIFTS))
    return odds * probabilities / (odds * probabilities + 1 - probabilities)


def _joined(read: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    return np.concatenate(list(read()) or [np.zeros(0)])


def list_pairs(texts: Distinct, known: Distinct | None, judged: Judged, threshold: float) -> list[PairResult]:
    """Best first. A copy is listed once, beside the first of its kind, and not beside every other."""
    found = sorted(_row_pairs(texts, known, judged, threshold), key=lambda pair: (-pair[2], pair))
    return [
        {"first": int(first), "second": int(second), "score": round(float(score), 6)} for first, second, score in found
    ]


def _row_pairs(
    texts: Distinct, known: Distinct | None, judged: Judged, threshold: float
) -> Iterator[tuple[int, int, float]]:
    if known is None:
        yield from ((first, copy, 1.0) for first, *copies in texts.rows for copy in copies)
    for (one, other), score in zip(judged.pairs, judged.scores, strict=True):
        if known is None and score > threshold:
            yield texts.rows[one][0], texts.rows[other][0], score
        elif known is not None and score > threshold:
            yield from ((row, known.rows[other][0], score) for row in texts.rows[one])
