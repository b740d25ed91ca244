"""Find each text's nearest others, and score those pairs. No step holds all pairs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from ...inference.graphs import quick_embedder
from ...inference.pair_scorer import PairScorer
from ...inference.ready import SAME_QUESTION
from ...modeling.language import adds_foreign_words

MOST_EXACT_COSINES = 2 * 10**9  # up to 45,000 texts, an exact search costs far less than embedding them
_PROBED = 512  # random candidates, which show how far apart a model's duplicates can be
_ALWAYS_JUDGED, _MARGIN = 0.65, 0.1  # in cosine
_EMBEDDED_AT_ONCE, _COSINES_AT_ONCE, _LOOKED_UP_AT_ONCE, _JUDGED_AT_ONCE = 1024, 2**25, 4096, 256

# Takes a stage's name, its number of items, those of a shard, and what to do with each shard.
Run = Callable[[str, int, int, Callable[[range], np.ndarray]], Callable[[], Iterable[np.ndarray]]]


class Judged(NamedTuple):
    """Candidate pairs with their scores."""

    pairs: np.ndarray  # [pair, 2]: a text, and a later one or a known one
    scores: np.ndarray
    embeddings: np.ndarray


def run_in_memory(
    stage: str,
    count: int,
    size: int,
    compute: Callable[[range], np.ndarray],
    through: Callable[[Iterable[int]], Iterable[int]] = iter,
) -> Callable[[], list[np.ndarray]]:
    """A caller can stop it between shards, from `through`."""
    results = []
    with tqdm(desc=stage, total=count, unit=" rows", delay=3) as bar:
        for start in through(range(0, count, size)):
            results.append(compute(rows := range(start, min(start + size, count))))
            bar.update(len(rows))
    return lambda: results


def _map(run: Run, stage: str, items: Any, size: int, compute: Callable[[Any], np.ndarray]) -> np.ndarray:
    read = run(stage, len(items), size, lambda rows: compute(items[rows.start : rows.stop]))
    return np.concatenate(list(read()) or [np.zeros(0)])


def nearest(queries: np.ndarray, keys: np.ndarray, count: int, run: Run, is_exact: bool) -> np.ndarray:
    """[query, count] positions among the keys. An approximate search gives -1 for one that it lacks."""

    def compare_all(some: np.ndarray) -> np.ndarray:
        return (some @ keys.T).argpartition(-count)[:, -count:].copy()  # or the whole matrix would stay

    @cache
    def index() -> Any:
        from usearch.index import Index

        built = Index(ndim=keys.shape[1], metric="cos", dtype="i8")
        built.add(np.arange(len(keys)), keys, threads=1)  # with more, the graph would differ from run to run
        return built

    def search(some: np.ndarray) -> np.ndarray:
        found, matches = np.full((len(some), count), -1), index().search(some, count)
        for row, match in enumerate(matches if len(some) > 1 else [matches]):
            found[row, : len(match)] = match.keys
        return found

    if is_exact:
        return _map(run, "Searching", queries, _COSINES_AT_ONCE // len(keys) + 1, compare_all)
    return _map(run, "Searching", queries, _LOOKED_UP_AT_ONCE, search)


def judge_candidates(
    texts: Sequence[str], known: Sequence[str] | None, model: PairScorer, neighbours: int, threshold: float, run: Run
) -> Judged:
    """Each text with its nearest others, or with its nearest among the `known`."""
    others = texts if known is None else known
    if not texts or len(others) < 1 + (known is None):
        return Judged(np.zeros((0, 2), int), np.zeros(0), np.zeros((len(texts), 0)))
    embed = model.classifier.predictor.embed if model.classifier.config.is_judge else quick_embedder(SAME_QUESTION)
    embedded = _map(run, "Embedding", [*texts, *(known or ())], _EMBEDDED_AT_ONCE, embed)
    embeddings, of_others = embedded[: len(texts)], embedded[-len(others) :]
    count = min(neighbours + (known is None), len(others))
    found = nearest(embeddings, of_others, count, run, len(texts) * len(others) <= MOST_EXACT_COSINES)
    pairs = np.column_stack([np.arange(len(texts)).repeat(count), found.ravel()])[found.ravel() >= 0]
    if known is None:
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)

    def judge(some: np.ndarray) -> np.ndarray:
        both = np.stack([embeddings[some[:, 0]], of_others[some[:, 1]]], axis=1)
        return _score(model, [(texts[one], others[other]) for one, other in some], both)

    def compare(some: np.ndarray) -> np.ndarray:
        return np.einsum("ph,ph->p", embeddings[some[:, 0]], of_others[some[:, 1]])

    judge_all = partial(_map, run, size=_JUDGED_AT_ONCE, compute=judge)
    if model.needs_only_embeddings or not threshold:
        return Judged(pairs, judge_all("Judging", pairs), embeddings)
    # Any other model is a hundred times slower, so it skips the pairs that are farther apart than any it accepts.
    pairs = np.random.default_rng(0).permutation(pairs)
    cosines = _map(run_in_memory, "Comparing", pairs, _LOOKED_UP_AT_ONCE, compare)
    probed = judge_all("Probing", pairs[:_PROBED])
    floor = (cosines[:_PROBED][probed > threshold] - _MARGIN).min(initial=_ALWAYS_JUDGED)
    still_open = pairs[_PROBED:][cosines[_PROBED:] >= floor]
    return Judged(np.r_[pairs[:_PROBED], still_open], np.r_[probed, judge_all("Judging", still_open)], embeddings)


def _score(model: PairScorer, pairs: list[tuple[str, str]], embeddings: np.ndarray) -> np.ndarray:
    """A pair that the model cannot read gets 0."""
    if model.needs_only_embeddings:
        is_read = [not (adds_foreign_words(*pair) or adds_foreign_words(*pair[::-1])) for pair in pairs]
        return model.score_embedded(pairs, embeddings) * is_read
    answers = model.predict(*zip(*pairs, strict=True))
    return np.array([score * (not model.why_unread(prediction, both_ways=True)) for score, prediction in answers])
