"""The one solver of linear heads, with its targets, class weights and folds."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import optimize, sparse, special
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold
from torch import Tensor
from torch.nn import functional

from ...modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL

_FOLDS = 5
_CALIBRATION_STD = np.array([0.25, 1.0])  # of the prior on its factor and its shift, so that few rows move it little

Product = Callable[[np.ndarray], np.ndarray]


class Targets(NamedTuple):
    values: np.ndarray  # [row, label]: zeros and ones, or scores
    problem_type: str
    weights: np.ndarray  # [row, 1], or [row, label] for lists of classes

    def of_rows(self, rows: np.ndarray) -> "Targets":
        return Targets(self.values[rows], self.problem_type, self.weights[rows])

    @property
    def unit(self) -> float:
        """What a logit moves for one unit of log-odds. Under a softmax, the other labels' logits move against it."""
        return 0.5 if self.problem_type == SINGLE_LABEL else 1.0

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """Summed over the rows, and its gradient in the logits."""
        if self.problem_type == REGRESSION:
            losses, errors = (logits - self.values) ** 2 / 2, logits - self.values
        elif self.problem_type == MULTI_LABEL:
            losses, errors = np.logaddexp(0, logits) - self.values * logits, special.expit(logits) - self.values
        else:
            shifted = logits - logits.max(axis=1, keepdims=True)  # scipy's log_softmax takes longer than all the rest
            log_probabilities = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
            losses, errors = -self.values * log_probabilities, np.exp(log_probabilities) - self.values
        return (self.weights * losses).sum(), self.weights * errors


def text_groups(*columns: Sequence[Hashable]) -> np.ndarray:
    """A number for each row, the same for rows that a chain of shared values joins."""
    count = len(columns[0])
    values, _ = pd.factorize(pd.Series([value for column in columns for value in column]), use_na_sentinel=False)
    rows, size = np.tile(np.arange(count), len(columns)), count + len(values)
    links = sparse.coo_array((np.ones(len(rows)), (rows, count + values)), shape=(size, size))
    return connected_components(links, directed=False)[1][:count]


def make_folds(groups: np.ndarray, targets: Targets) -> list[np.ndarray]:
    """Masks of the rows to hold out. A row that is held out must not be given away by one of its group that is not.

    If one group has most of the rows, as when all share a text, new rows will be of it too, and it is not kept whole.
    """
    if np.unique(groups, return_counts=True)[1].max() > len(groups) / 2:
        groups = np.arange(len(groups))
    count, values = min(_FOLDS, len(set(groups))), targets.values
    if count < 2:
        return [np.ones(len(groups), dtype=bool)]
    strata = values[:, 0] > np.median(values) if targets.problem_type == REGRESSION else values.argmax(axis=1)
    if np.bincount(strata).max() < count:
        strata = np.zeros(len(groups), dtype=int)
    with warnings.catch_warnings(action="ignore"):  # about a class with fewer rows than there are folds
        folds = list(StratifiedGroupKFold(count).split(groups, strata, groups))
    return [np.isin(np.arange(len(groups)), held_out) for _, held_out in folds if len(held_out)]


def solve(
    logits: Product,
    backward: Callable[[np.ndarray, np.ndarray], np.ndarray],
    penalty: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    targets: Targets,
    **options: Any,
) -> np.ndarray:
    """The parameters with the least loss and penalty, by L-BFGS. `options` are those of SciPy's `minimize`.

    `backward` takes the parameters and the loss's gradient in the logits, and `penalty` gives its own gradient too.
    """

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(start.shape)
        (loss, errors), (cost, slope) = targets.loss(logits(parameters)), penalty(parameters)
        return loss + cost, (backward(parameters, errors) + slope).ravel()

    return optimize.minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", **options).x.reshape(start.shape)


def solve_linear(
    times: Product,
    transposed_times: Product,
    squares: np.ndarray,
    offsets: np.ndarray,
    targets: Targets,
    tolerance: float = 1e-5,
) -> np.ndarray:
    """The likeliest [column, label] weights under a standard normal prior. `squares` are each column's, summed."""
    steps = 1 / np.sqrt(1 + squares[:, None] / 4)  # evens out the curvature, which saves most of the iterations
    return steps * solve(
        lambda found: offsets + times(steps * found),
        lambda _, errors: steps * transposed_times(errors),
        lambda found: (((steps * found) ** 2).sum() / 2, steps**2 * found),
        np.zeros((len(steps), offsets.shape[1])),
        targets,
        tol=tolerance,
    )


def fit_calibration(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Platt scaling of the first label against the others: a factor on the logits, and a shift for each label."""
    log_odds = logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
    columns = np.c_[log_odds, np.ones(len(logits))] * _CALIBRATION_STD
    targets = Targets((labels == 0)[:, None].astype(float), MULTI_LABEL, np.ones((len(logits), 1)))
    found = solve_linear(columns.__matmul__, columns.T.__matmul__, (columns**2).sum(axis=0), log_odds[:, None], targets)
    gain, shift = found[:, 0] * _CALIBRATION_STD
    return float(1 + gain), shift * np.eye(logits.shape[1])[0]


class BalancedWeights:
    """scikit-learn's `rows / (classes × the class's rows)`. With lists of labels, each label is two classes."""

    def __init__(self, targets: np.ndarray, problem_type: str) -> None:
        """`targets` is the training rows' [row, label] zeros and ones."""
        self.is_multi_label = problem_type == MULTI_LABEL
        counts = targets.sum(axis=0)
        counts = np.stack([len(targets) - counts, counts]) if self.is_multi_label else counts
        shares = counts * np.count_nonzero(counts, axis=0) / len(targets)
        self.weights = 1 / np.where(counts > 0, shares, 1)  # [class], or [absent or present, label]

    def of(self, targets: np.ndarray) -> np.ndarray:
        """[row, 1], or [row, label] for lists."""
        if self.is_multi_label:
            return np.where(targets > 0, self.weights[1], self.weights[0])
        return targets @ self.weights[:, None]

    def loss(self, logits: Tensor, labels: Any) -> Tensor:
        """A plain mean over the rows. PyTorch divides by the batch's weights, which undoes them in a small batch."""
        logits, labels = logits.float(), labels.to(logits.device)
        weights = torch.from_numpy(self.weights).float().to(logits.device)
        if self.is_multi_label:
            weights = torch.where(labels > 0, weights[1], weights[0])
            return functional.binary_cross_entropy_with_logits(logits, labels.float(), weights)
        return (functional.cross_entropy(logits, labels, reduction="none") * weights[labels]).mean()
