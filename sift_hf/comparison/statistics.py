"""An interval for the difference between two systems that covers both seeds and examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

Metric = Callable[[np.ndarray, np.ndarray], float]  # of (gold, predicted)

_MAX_GROUPS = 200


@dataclass
class Scores:
    """One system's score for each seed, and the same with each group of examples left out."""

    whole: np.ndarray  # [seed]
    left_out: np.ndarray  # [seed, group]

    @classmethod
    def of(cls, metric: Metric, gold: np.ndarray, predictions: Sequence[np.ndarray]) -> "Scores":
        count = min(len(gold), _MAX_GROUPS)
        groups = np.random.default_rng(0).permutation(len(gold)) % count
        kept = [groups != group for group in range(count)]
        return cls(
            np.array([metric(gold, predicted) for predicted in predictions]),
            np.array([[metric(gold[rows], predicted[rows]) for rows in kept] for predicted in predictions]),
        )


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
