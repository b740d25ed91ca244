"""Fit the matcher's weights: a penalised linear model on its counts, solved to the optimum."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from ..preprocessing.columns.labels import REGRESSION, SINGLE_LABEL, LabelSet
from .losses import Targets

_USUAL_PENALTY = 1.0
_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)
_FOLDS = 5
_MIN_TUNING_ROWS, _MAX_TUNING_ROWS = 200, 2000  # on fewer, the choice is noisier than it is worth
_LEAST_VARIANCE = 0.05  # without it, standardising would blow up the features that few rows have
_BIAS_PENALTY = 1e-2  # only so that a class with no row has a finite weight


class LinearModel(NamedTuple):
    weight: np.ndarray  # [feature, label]
    bias: np.ndarray

    def logits(self, counts: sparse.csr_array) -> np.ndarray:
        return counts @ self.weight + self.bias


class Rows(NamedTuple):
    counts: sparse.csr_array  # [row, feature]
    targets: np.ndarray  # [row, label]
    problem_type: str
    weights: np.ndarray

    def select(self, rows: Sequence[int] | np.ndarray) -> "Rows":
        return Rows(self.counts[rows], self.targets[rows], self.problem_type, self.weights[rows])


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


def choose_penalty(rows: Rows, groups: np.ndarray, prior: LinearModel | None = None) -> float:
    """By cross-validation, which also keeps the probabilities honest. `groups` numbers the rows that stay together."""
    place_of_group = np.random.default_rng(0).permutation(groups.max() + 1).argsort()
    sample = np.argsort(place_of_group[groups], kind="stable")[:_MAX_TUNING_ROWS]
    places = place_of_group[groups[sample]]
    if len(sample) < _MIN_TUNING_ROWS or places.max() < _FOLDS:
        return _USUAL_PENALTY

    def held_out_loss(penalty: float) -> float:
        loss = 0.0
        for fold in np.array_split(np.unique(places), _FOLDS):
            held_out, others = (rows.select(sample[np.isin(places, fold, invert=rest)]) for rest in (False, True))
            logits = fit_matcher(others, penalty, prior).logits(held_out.counts)
            loss += Targets(*held_out[1:]).loss(logits)[0]
        return loss

    return min(_PENALTIES, key=held_out_loss)


def fit_matcher(rows: Rows, penalty: float, prior: LinearModel | None = None) -> LinearModel:
    """The penalty is on the standardised features' weights: on their distance from the `prior`'s, or else from zero."""
    counts, targets, problem_type, weights = rows
    used = np.unique(counts.indices)
    seen = counts[:, used]
    means = seen.mean(axis=0)
    scales = np.sqrt(_LEAST_VARIANCE / (seen.power(2).mean(axis=0) - means**2 + _LEAST_VARIANCE))
    features, means = seen @ sparse.diags_array(scales), means * scales
    transposed = features.T
    # Scores are standardised too, so that the solver's tolerances fit any unit.
    spread = (targets.std() or 1.0) if problem_type == REGRESSION else 1.0
    # A few new rows of one class must not move a prior's bias any more than its weights.
    penalties = np.append(np.full(len(used), penalty), _BIAS_PENALTY if prior is None else penalty)[:, None]
    if prior is None:
        centre = targets.mean() if problem_type == REGRESSION else 0.0
        prior = LinearModel(
            np.zeros((counts.shape[1], targets.shape[1]), np.float32), np.full(targets.shape[1], centre)
        )
    offsets, scaled = (
        (seen @ prior.weight[used] + prior.bias) / spread,
        Targets(targets / spread, problem_type, weights),
    )

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        both = flat.reshape(len(used) + 1, -1)
        weight, bias = both[:-1], both[-1]
        loss, errors = scaled.loss(offsets + features @ weight - means @ weight + bias)
        total = errors.sum(axis=0)
        gradient = np.vstack([transposed @ errors - np.outer(means, total), total]) + penalties * both
        return loss + (penalties * both**2).sum() / 2, gradient.ravel()

    start = np.zeros((len(used) + 1) * targets.shape[1])
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-7).x.reshape(len(used) + 1, -1)
    weight = prior.weight.copy()
    weight[used] += spread * found[:-1] * scales[:, None]
    return LinearModel(weight, prior.bias + spread * (found[-1] - means @ found[:-1]))
