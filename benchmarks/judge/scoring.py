"""Choose a system's settings on dev rows, and score it on the test rows."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from .sets import Row
from .splits import Split

CHOOSING_ROWS = 150  # of the dev rows
_BINS = 10


class Candidate(NamedTuple):
    """A system with one choice of its settings."""

    settings: dict[str, Any]
    predict: Callable[[Sequence[Row]], np.ndarray]  # the probability of label 1, unless not `gives_probabilities`
    training_seconds: float = 0.0  # of the processor, without loading the model
    gives_probabilities: bool = True
    is_only: bool = False  # then no dev rows are read


class Stopwatch:
    """Processor time, which other programs on the machine change far less than the clock's."""

    seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.process_time()

    def __exit__(self, *error: object) -> None:
        self.seconds += time.process_time()


def auc(rows: Sequence[Row], scores: np.ndarray) -> float:
    return 100 * float(roc_auc_score([row.label for row in rows], scores))


def accuracy(rows: Sequence[Row], probabilities: np.ndarray) -> float:
    return 100 * float(np.mean((probabilities > 0.5) == [row.label for row in rows]))


def balanced_accuracy(rows: Sequence[Row], probabilities: np.ndarray) -> float:
    return 100 * float(balanced_accuracy_score([row.label for row in rows], probabilities > 0.5))


def calibration_error(rows: Sequence[Row], probabilities: np.ndarray) -> float:
    """The gap between the probability given and the share found, over ten bins of equal width (Naeini et al. 2015)."""
    bins = np.minimum(probabilities * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(bins, weights=probabilities - [row.label for row in rows])
    return 100 * float(np.abs(gaps).sum()) / len(rows)


def score_best(split: Split, candidates: Iterable[Candidate], stops_early: bool) -> dict[str, Any]:
    """With `stops_early` each candidate has trained longer than the last, and the first that gains nothing ends it."""
    dev = split.dev[:CHOOSING_ROWS]
    tried: list[dict[str, Any]] = []
    for candidate in candidates:
        found = None if candidate.is_only else auc(dev, candidate.predict(dev))
        is_better = all(found > other["dev_auc"] for other in tried)
        tried.append(candidate.settings | {"dev_auc": found})
        if is_better:
            best = candidate
        elif stops_early:
            break
    scores = best.predict(split.test).astype(float)
    return {
        "auc": auc(split.test, scores),
        "accuracy": accuracy(split.test, scores) if best.gives_probabilities else None,
        "balanced_accuracy": balanced_accuracy(split.test, scores) if best.gives_probabilities else None,
        "calibration_error": calibration_error(split.test, scores) if best.gives_probabilities else None,
        "training_seconds": best.training_seconds,
        "settings": best.settings,
        "tried": tried,
        "scores": scores.tolist(),
    }
