"""Weigh the encoder against the matcher, on rows that neither has trained on.

A few dozen such rows cannot settle two weights, and their best fit loses to the matcher alone. So the weights are the
mean of a posterior, under a prior that trusts the matcher: with few rows the prior decides, and with many the rows do.
"""

import numpy as np
from scipy import special

from ..preprocessing.columns.labels import REGRESSION, SINGLE_LABEL
from .losses import Targets

_SHARES = np.linspace(0, 1, 21)  # the encoder's
_GAINS = 2 ** np.linspace(-1, 1.5, 11)
_GAIN_DEVIATION = 0.3  # of its logarithm
_DISTRUST = 4.0  # before any row, the encoder alone is exp(-4) times as likely as the matcher alone
_USUAL_SPREAD = 1.0


def fit_mix(
    encoder: np.ndarray,
    matcher: np.ndarray,
    targets: np.ndarray,
    problem_type: str,
    row_weights: np.ndarray | None = None,
) -> tuple[float, float]:
    """The encoder's weight and the matcher's. Each array is [row, label]."""
    is_regression = problem_type == REGRESSION
    scale = 1.0 if is_regression else _tempering(encoder, problem_type)
    rows = Targets(targets, problem_type, np.ones(1) if row_weights is None else row_weights)
    candidates, log_posterior = [], []
    for share in _SHARES:
        for gain in [1.0] if is_regression else _GAINS:
            weights = gain * share * scale, gain * (1 - share)
            loss, _ = rows.loss(weights[0] * encoder + weights[1] * matcher)
            if is_regression:  # normal errors of unknown variance
                loss = len(targets) / 2 * np.log(loss + 1e-12)
            candidates.append(weights)
            log_posterior.append(-loss - _DISTRUST * share - (np.log(gain) / _GAIN_DEVIATION) ** 2 / 2)
    encoder_weight, matcher_weight = special.softmax(log_posterior) @ np.array(candidates)
    return float(encoder_weight), float(matcher_weight)


def _tempering(logits: np.ndarray, problem_type: str) -> float:
    """An encoder that has memorised its rows is sure of everything, and would drown the matcher at any share."""
    if problem_type == SINGLE_LABEL:
        logits = logits - logits.mean(axis=1, keepdims=True)
    return _USUAL_SPREAD / max(float(np.sqrt((logits**2).mean())), _USUAL_SPREAD)
