"""The targets of a fit, and the loss of logits on them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..preprocessing.columns.labels import MULTI_LABEL, REGRESSION, SINGLE_LABEL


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
            log_chances = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
            losses, errors = -self.values * log_chances, np.exp(log_chances) - self.values
        return (self.weights * losses).sum(), self.weights * errors
