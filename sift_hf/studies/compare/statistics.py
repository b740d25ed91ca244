"""Intervals for the difference between two systems, on one validation set or on folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

Metric = Callable[[np.ndarray, np.ndarray], float]  # of (gold, predicted)

_MAX_GROUPS = 200
_LEAST_EXAMPLES = 5.5  # an exact sign test tells nothing until six examples favour one system


@dataclass
class Scores:
    """One system's score for each seed, and the same with each group of examples left out."""

    whole: np.ndarray  # [seed]
    left_out: np.ndarray  # [seed, group]

    @classmethod
    def of(
        cls, metric: Metric, gold: np.ndarray, predictions: Sequence[np.ndarray], together: np.ndarray | None = None
    ) -> "Scores":
        """`together` numbers the rows that are not independent, such as copies."""
        together = np.arange(len(gold)) if together is None else together
        count = min(together.max() + 1, _MAX_GROUPS)
        groups = np.random.default_rng(0).permutation(together.max() + 1)[together] % count
        kept = [groups != group for group in range(count)]
        return cls(
            np.array([metric(gold, predicted) for predicted in predictions]),
            np.array([[metric(gold[rows], predicted[rows]) for rows in kept] for predicted in predictions]),
        )


def least_margin(examples: int, error_size: float) -> float:
    """The margins below come from the spread in the rows at hand, and a few rows may happen to have none."""
    return _LEAST_EXAMPLES * error_size / examples


def margin_of_difference(system: Scores, reference: Scores) -> float | None:
    """Half the width of the 95% interval around the mean paired difference. One seed gives none.

    The seeds' t interval misses that all seeds share one sample of examples, so a jackknife over the examples gives a
    second one. Their margins add in quadrature, which errs on the wide side (Banerjee 1961).
    """
    seeds, groups = system.left_out.shape
    if seeds < 2:
        return None
    seed_error = np.std(system.whole - reference.whole, ddof=1) / np.sqrt(seeds)
    example_error = np.std((system.left_out - reference.left_out).mean(axis=0)) * np.sqrt(groups - 1)
    return float(np.hypot(stats.t.ppf(0.975, seeds - 1) * seed_error, stats.t.ppf(0.975, groups - 1) * example_error))


@dataclass
class FoldScores:
    """One system's score on each fold of a cross-validation, which each seed repeats with other folds."""

    by_fold: np.ndarray  # [seed, fold]

    @classmethod
    def of(
        cls, metric: Metric, gold: np.ndarray, predictions: Sequence[np.ndarray], folds: Sequence[np.ndarray]
    ) -> "FoldScores":
        """For each seed: every row's prediction by the run that held it out, and every row's fold."""
        by_fold = [
            [metric(gold[ids == fold], predicted[ids == fold]) for fold in np.unique(ids)]
            for predicted, ids in zip(predictions, folds, strict=True)
        ]
        return cls(np.array(by_fold))

    @property
    def whole(self) -> np.ndarray:
        return self.by_fold.mean(axis=1)


def margin_over_folds(system: FoldScores, reference: FoldScores) -> float:
    """Half the width of the corrected resampled t interval (Nadeau and Bengio 2003; Bouckaert and Frank 2004).

    The runs share most of their training rows, so the plain t interval would be too narrow, and shrink to nothing as
    seeds are added. The correction adds the ratio of held-out to training rows to the variance's factor.
    """
    differences = system.by_fold - reference.by_fold
    factor = 1 / differences.size + 1 / (differences.shape[1] - 1)
    return float(stats.t.ppf(0.975, differences.size - 1) * np.sqrt(factor * differences.var(ddof=1)))
