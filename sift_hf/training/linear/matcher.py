"""Fit the matcher, a penalised linear model on its counts, and weigh an encoder against it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ...modeling.prediction import REGRESSION, SINGLE_LABEL, LinearHead
from ...preprocessing.columns.labels import LabelSet
from .solver import Targets, make_folds, solve_linear

_USUAL_PENALTY = 1.0
_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)
_MIN_TUNING_ROWS, _MAX_TUNING_ROWS = 200, 2000  # on fewer, the choice is noisier than it is worth
_LEAST_VARIANCE = 0.05  # without it, standardising would blow up the features that few rows have
_BIAS_PENALTY = 1e-2  # only so that a class with no row has a finite weight

_SHARES = np.linspace(0, 1, 21)  # the encoder's
_GAINS = 2 ** np.linspace(-1, 1.5, 11)
_GAIN_DEVIATION = 0.3  # of its logarithm
_DISTRUST = 4.0  # before any row, the encoder alone is exp(-4) times as likely as the matcher alone
_USUAL_SPREAD = 1.0


class Rows(NamedTuple):
    counts: sparse.csr_array  # [row, feature]
    targets: Targets

    def select(self, rows: Sequence[int] | np.ndarray) -> "Rows":
        return Rows(self.counts[rows], self.targets.of_rows(np.asarray(rows)))


def count_matrix(evidence: Iterable[Sequence[Sequence[int]]], num_features: int) -> sparse.csr_array:
    """[row, feature] from the rows' `match_evidence`, scaled as `Matcher` scales it."""
    rows = [np.array(row, dtype=np.int32).reshape(-1, 2) for row in evidence]
    features, counts = np.concatenate(rows).T
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.log1p(counts), features.copy(), starts), shape=(len(rows), num_features))


def target_matrix(encoded: Sequence[object], labels: LabelSet) -> np.ndarray:
    """[row, label]: zeros and ones, or scores."""
    if labels.problem_type == SINGLE_LABEL:
        return (np.array(encoded)[:, None] == np.arange(len(labels.names))).astype(float)
    return np.array(encoded, dtype=float).reshape(len(encoded), len(labels.names))


def choose_penalty(rows: Rows, groups: np.ndarray, prior: LinearHead | None = None) -> float:
    """By cross-validation, which also keeps the probabilities honest. `groups` numbers the rows that stay together."""
    place_of_group = np.random.default_rng(0).permutation(groups.max() + 1).argsort()
    sample = np.argsort(place_of_group[groups], kind="stable")[:_MAX_TUNING_ROWS]
    if len(sample) < _MIN_TUNING_ROWS:
        return _USUAL_PENALTY
    folds = make_folds(groups[sample], rows.targets.of_rows(sample))

    def held_out_loss(penalty: float) -> float:
        fits = ((fit_matcher(rows.select(sample[~fold]), penalty, prior), rows.select(sample[fold])) for fold in folds)
        return sum(held_out.targets.loss(head.logits(held_out.counts))[0] for head, held_out in fits)

    return min(_PENALTIES, key=held_out_loss)


def fit_matcher(rows: Rows, penalty: float, prior: LinearHead | None = None) -> LinearHead:
    """The penalty is on the standardised features' weights: on their distance from the `prior`'s, or else from zero."""
    counts, (values, problem_type, _) = rows
    used = np.unique(counts.indices)
    seen = counts[:, used]
    transposed, means = seen.T, seen.mean(axis=0)
    variances = seen.power(2).mean(axis=0) - means**2
    # The last is the bias's. A few new rows of one class must not move a prior's any more than its weights.
    penalties = np.r_[penalty * (variances / _LEAST_VARIANCE + 1), _BIAS_PENALTY if prior is None else penalty]
    scales = penalties[:, None] ** -0.5
    # Scores are standardised too, so that the solver's tolerance fits any unit.
    centre, spread = (values.mean(), values.std() or 1.0) if problem_type == REGRESSION else (0.0, 1.0)
    if prior is None:
        prior = LinearHead(np.zeros((counts.shape[1], values.shape[1]), np.float32), np.full(values.shape[1], centre))

    def times(standard: np.ndarray) -> np.ndarray:
        weight = scales * standard
        return seen @ weight[:-1] - means @ weight[:-1] + weight[-1]

    def transposed_times(errors: np.ndarray) -> np.ndarray:
        total = errors.sum(axis=0)
        return scales * np.vstack([transposed @ errors - np.outer(means, total), total])

    squares, scaled = len(values) * np.r_[variances, 1] / penalties, rows.targets._replace(values=values / spread)
    offsets = (seen @ prior.weight[used] + prior.bias) / spread
    found = spread * scales * solve_linear(times, transposed_times, squares, offsets, scaled, tolerance=1e-7)
    weight = prior.weight.copy()
    weight[used] += found[:-1]
    return LinearHead(weight, prior.bias + found[-1] - means @ found[:-1])


def fit_mix(encoder: np.ndarray, matcher: np.ndarray, targets: Targets) -> tuple[float, float]:
    """The encoder's weight and the matcher's, from their [row, label] logits on rows that neither has trained on.

    A few dozen such rows cannot settle two weights, and their best fit loses to the matcher alone. So the weights are
    a posterior's mean, under a prior that trusts the matcher: with few rows the prior decides, and with many the rows.
    """
    is_regression = targets.problem_type == REGRESSION
    scale = 1.0 if is_regression else _tempering(encoder, targets.problem_type)
    candidates, log_posterior = [], []
    for share in _SHARES:
        for gain in [1.0] if is_regression else _GAINS:
            weights = gain * share * scale, gain * (1 - share)
            loss, _ = targets.loss(weights[0] * encoder + weights[1] * matcher)
            if is_regression:  # normal errors of unknown variance
                loss = len(matcher) / 2 * np.log(loss + 1e-12)
            candidates.append(weights)
            log_posterior.append(-loss - _DISTRUST * share - (np.log(gain) / _GAIN_DEVIATION) ** 2 / 2)
    encoder_weight, matcher_weight = special.softmax(log_posterior) @ np.array(candidates)
    return float(encoder_weight), float(matcher_weight)


def _tempering(logits: np.ndarray, problem_type: str) -> float:
    """An encoder that has memorised its rows is sure of everything, and would outweigh the matcher at any share."""
    if problem_type == SINGLE_LABEL:
        logits = logits - logits.mean(axis=1, keepdims=True)
    return _USUAL_SPREAD / max(float(np.sqrt((logits**2).mean())), _USUAL_SPREAD)
