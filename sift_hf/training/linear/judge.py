"""Fit the judge's head: under each of a few priors, averaged by how well each predicts rows that are held out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from ...inference.ready import PRIOR_HEADS, ReadyHead
from ...modeling.prediction import REGRESSION, LinearHead
from .judge_priors import JudgeFeatures, Prior, list_priors
from .solver import Targets, make_folds, solve_linear

_MAX_CHOOSING_ROWS = 1000
_LEAST_SHARE = 0.05  # of the likeliest prior's probability: one with less is not worth a fit
_GUESS_WEIGHT_STD = 0.5  # how far the weight of a prior's guess as a whole may be from the expected
_LOG_TEMPERATURE_STD = 0.3
_SCORE_SPREAD = 2.0  # scores are brought to this standard deviation, about that of log-odds


def fit_judge(
    features: JudgeFeatures,
    targets: np.ndarray,
    problem_type: str,
    groups: np.ndarray,
    weights: np.ndarray | None = None,
    earlier: LinearHead | None = None,
    ready: Sequence[ReadyHead] = (),
) -> LinearHead:
    """`targets` are [row, label]. Rows with one number in `groups` are held out together.

    `weights` count each row, or each row's each label, in the loss. `earlier` is a head for the same features and
    labels, which the fit stays near unless the rows speak against it. `ready` stand in for the `PRIOR_HEADS`.
    """
    centre, spread = 0.0, 1.0
    if problem_type == REGRESSION:
        centre, spread = targets.mean(), targets.std() / _SCORE_SPREAD or 1.0
        earlier = earlier and LinearHead(earlier.weight / spread, (earlier.bias - centre) / spread)
    weights = np.ones(len(targets)) if weights is None else weights
    scaled = Targets((targets - centre) / spread, problem_type, weights.reshape(len(targets), -1))
    features = features._replace(encoded=features.encoded.astype(float, copy=False))
    some = np.sort(np.random.default_rng(0).permutation(len(targets))[:_MAX_CHOOSING_ROWS])
    priors = list(list_priors(features, earlier, ready or list(map(ReadyHead.load, PRIOR_HEADS))))
    shares, factor = _weigh(priors, features.of_rows(some), scaled.of_rows(some), groups[some])
    weight, bias = np.zeros((features.width, targets.shape[1])), np.zeros(targets.shape[1])
    for index in np.flatnonzero(shares):
        head = _Model.of(priors[index], features, scaled).fit(scaled)
        weight += spread * factor * shares[index] * head.weight
        bias += spread * factor * shares[index] * head.bias
    return LinearHead(weight, bias + centre)


def _weigh(
    priors: list[Prior], features: JudgeFeatures, targets: Targets, groups: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each prior's share in the head, and the factor on its logits that temperature scaling on held-out rows gives."""
    folds = make_folds(groups, targets)
    logits = np.array([_Model.of(prior, features, targets).held_out(targets, folds) for prior in priors])
    shares = special.softmax(
        [prior.log_prior - targets.loss(found)[0] for prior, found in zip(priors, logits, strict=True)]
    )
    is_symmetric = np.array([prior.is_symmetric for prior in priors])
    if shares @ is_symmetric > 0.5:
        shares *= is_symmetric
    shares *= shares >= _LEAST_SHARE * shares.max()
    shares /= shares.sum()
    if targets.problem_type == REGRESSION:
        return shares, 1.0
    mixed = np.tensordot(shares, logits, 1)

    def loss(log_factor: float) -> float:
        return targets.loss(np.exp(log_factor) * mixed)[0] + (log_factor / _LOG_TEMPERATURE_STD) ** 2 / 2

    return shares, float(np.exp(optimize.minimize_scalar(loss, bounds=(-3, 3)).x))


class _Model(NamedTuple):
    """Some rows' columns, centred and scaled so that the prior on the weights that correct them is standard normal."""

    prior: Prior
    used: np.ndarray  # the features' columns: all the encoders', and the counts that a row has
    scales: np.ndarray
    means: np.ndarray
    encoded: np.ndarray  # these two are as in the features
    counts: sparse.csr_array
    guessed: np.ndarray  # [row]
    started: np.ndarray  # [row, label]

    @classmethod
    def of(cls, prior: Prior, features: JudgeFeatures, targets: Targets) -> "_Model":
        seen = np.unique(features.counts.indices)
        used, counts = np.r_[: features.layout.width, features.layout.width + seen], features.counts[:, seen]
        # Two logits that are apart by the sum of two draws should be as far apart as one draw of log-odds.
        scales = prior.scales[used] * np.sqrt(targets.unit)
        means = np.r_[features.encoded.mean(axis=0), counts.sum(axis=0) / len(features.encoded)]
        started = prior.start.logits(features) if prior.start else np.zeros(targets.values.shape)
        return cls(prior, used, scales, means, features.encoded, counts, features @ prior.guess, started)

    @property
    def _centre(self) -> float:
        return self.guessed.mean() if self.prior.threshold is None else self.prior.threshold

    def _extras(self, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
        """Two more columns, the guess and a constant, and their scales."""
        columns = np.c_[self.guessed - self._centre, np.ones(len(self.guessed))]
        return columns, np.array([_GUESS_WEIGHT_STD, self.prior.bias_scale]) * np.sqrt(targets.unit)

    def held_out(self, targets: Targets, folds: list[np.ndarray]) -> np.ndarray:
        """Each row's logits from a fit without its fold. As many columns as there are rows give the same fits."""
        width, (extras, extra_scales) = self.encoded.shape[1], self._extras(targets)
        dense, counts = self.encoded * self.scales[:width], self.counts @ sparse.diags_array(self.scales[width:])
        kernel = dense @ dense.T + (counts @ counts.T).toarray()
        kernel += kernel.mean() - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True)
        kernel += (extras * extra_scales**2) @ extras.T
        variances, axes = np.linalg.eigh(kernel)
        variances = variances.clip(min=0)
        columns, logits = axes * np.sqrt(variances), np.zeros(targets.values.shape)
        for fold in folds:
            known, its_targets = columns[~fold], targets.of_rows(~fold)
            offsets = self.started + extras[:, :1] * _orient(self.guessed[~fold], its_targets)
            found = solve_linear(known.__matmul__, known.T.__matmul__, variances, offsets[~fold], its_targets)
            logits[fold] = offsets[fold] + columns[fold] @ found
        return logits

    def fit(self, targets: Targets) -> LinearHead:
        width, (extras, extra_scales) = self.encoded.shape[1], self._extras(targets)
        scales, transposed = np.r_[self.scales, extra_scales][:, None], self.counts.T

        def times(standard: np.ndarray) -> np.ndarray:
            weight = scales * standard
            products = self.encoded @ weight[:width] + self.counts @ weight[width:-2]
            return products - self.means @ weight[:-2] + extras @ weight[-2:]

        def transposed_times(errors: np.ndarray) -> np.ndarray:
            products = np.r_[self.encoded.T @ errors, transposed @ errors] - np.outer(self.means, errors.sum(axis=0))
            return scales * np.r_[products, extras.T @ errors]

        # `var` would copy the whole matrix.
        spreads = np.einsum("ij,ij->j", self.encoded, self.encoded) - len(extras) * self.means[:width] ** 2
        sums = np.r_[spreads.clip(min=0), self.counts.power(2).sum(axis=0), (extras**2).sum(axis=0)]
        signs = _orient(self.guessed, targets)
        offsets = self.started + extras[:, :1] * signs
        found = scales * solve_linear(times, transposed_times, sums * scales[:, 0] ** 2, offsets, targets)
        weight = np.outer(self.prior.guess, signs + found[-2])
        weight[self.used] += found[:-2]
        bias = found[-1] - self.means @ found[:-2] - self._centre * (signs + found[-2])
        start = self.prior.start
        return LinearHead(weight + start.weight, bias + start.bias) if start else LinearHead(weight, bias)


def _orient(guessed: np.ndarray, targets: Targets) -> np.ndarray:
    """For each label, whether it goes with the guess or against it, and how surely: the prior mean of its weight."""
    if not len(guessed):
        return np.zeros(targets.values.shape[1])
    # A task that follows the guess makes the rows likelier than its opposite does by this many log-odds.
    weights = np.broadcast_to(targets.weights.mean(axis=1, keepdims=True), targets.values.shape)
    centred = targets.values - (weights * targets.values).sum(axis=0) / weights.sum(axis=0).clip(min=1e-9)
    return targets.unit * np.tanh(guessed @ (weights * centred) / 2)
