"""What the judge expects of a task before it has seen a label, as Gaussian priors on its head's weights.

All figures are in log-odds, and were chosen on the dev rows of `benchmarks/judge`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...inference.ready import ReadyHead
from ...modeling.judge_features import FeatureLayout
from ...modeling.match_evidence import JudgeEvidence
from ...modeling.prediction import LinearHead

# How far the weight of each of the encoders' single columns may be from the expected.
_COLUMN_STDS = {
    "nli entailment": 0.175,
    "nli contradiction": 0.13,
    "nli gap": 0.15,
    "sentence cosine": 1.7,
    "sentence distance": 3.0,
}
# How far the logits may spread through a block of many columns: for pairs, and for single texts.
_BLOCK_STDS = {"nli states": (1.0, 3.0), "sentence embedding": (0.5, 2.0)}
KIND_PRIOR_STD, HASHED_PRIOR_STD = 0.3, 0.25  # for a kind's own features, and for those with a relation or a word
_ORDER_FACTOR = 0.7  # on the deviations of columns that tell the texts' order
# Factors for the wide blocks and for the evidence, each with the log of its prior probability.
_BREADTHS = {(1.0, 1.0): 0.0, (0.4, 0.4): 0.0, (1.0, 3.0): -1.0, (3.0, 1.0): -1.0, (3.0, 3.0): -1.0}
_NARROWEST = (0.4, 0.4)
_BIAS_STD = 3.0
_SYMMETRY_LOG_PRIOR, _ONE_SIDEDNESS_COST = 3.0, 10.0
_READY_FACTOR, _READY_BIAS_STD = 0.3, 0.7  # close to a ready head; the factor is on the narrowest deviations
_EARLIER_FACTOR, _EARLIER_BIAS_STD, _EARLIER_LOG_PRIOR = 0.5, 0.5, 3.0  # around an earlier head


class JudgeFeatures(NamedTuple):
    """Of some rows. A head has a weight for each of the encoders' columns, and after those for each of the counts'."""

    layout: FeatureLayout
    encoded: np.ndarray  # [row, layout.width], from `encoder_features`
    evidence: JudgeEvidence
    counts: sparse.csr_array  # [row, evidence.num_features]: log(1 + count)

    def of_rows(self, rows: np.ndarray) -> "JudgeFeatures":
        return self._replace(encoded=self.encoded[rows], counts=self.counts[rows])

    @property
    def width(self) -> int:
        return self.layout.width + self.evidence.num_features

    @property
    def tells_order(self) -> np.ndarray:
        """For each column, whether it can change when the texts are swapped."""
        tells = np.arange(self.width) >= self.layout.width + self.evidence.first_sided
        for name, block in self.layout.blocks.items():
            tells[block] = name.endswith("difference")
        return tells

    def ignores_order(self, head: LinearHead) -> bool:
        return not head.weight[self.tells_order].any()

    def __matmul__(self, weight: np.ndarray) -> np.ndarray:
        return self.encoded @ weight[: self.layout.width] + self.counts @ weight[self.layout.width :]


class Prior(NamedTuple):
    scales: np.ndarray  # [column]: each weight's standard deviation
    bias_scale: float
    guess: np.ndarray  # [column]: weights that rank the rows well, for a label that only the rows can name
    start: LinearHead | None  # if given, the mean of the prior, in place of the guess
    log_prior: float
    is_symmetric: bool
    threshold: float | None = None  # the guess at which two classes are expected to part; else at the rows' mean


def list_priors(features: JudgeFeatures, earlier: LinearHead | None, ready: Sequence[ReadyHead]) -> Iterator[Prior]:
    """`ready` are the `PRIOR_HEADS`."""
    tells_order = features.tells_order
    for supported, question_log_prior in _questions(features).items():
        is_symmetric, (guess, threshold) = supported is None, _guess(features, ready, supported)
        fits_earlier = earlier is not None and supported != 0 and (not is_symmetric or features.ignores_order(earlier))
        for (wide, evidence), breadth_log_prior in _BREADTHS.items():
            scales = _scales(features, wide, evidence) * np.where(tells_order, 0 if is_symmetric else _ORDER_FACTOR, 1)
            log_prior = question_log_prior + breadth_log_prior
            yield Prior(scales, _BIAS_STD, guess, None, log_prior, is_symmetric)
            if (wide, evidence) == _NARROWEST and features.layout.has_pairs:
                near = Prior(_READY_FACTOR * scales, _READY_BIAS_STD, guess, None, log_prior, is_symmetric)
                yield near._replace(threshold=threshold)
            if fits_earlier:
                log_prior += _EARLIER_LOG_PRIOR
                yield Prior(_EARLIER_FACTOR * scales, _EARLIER_BIAS_STD, 0 * guess, earlier, log_prior, is_symmetric)


def _questions(features: JudgeFeatures) -> dict[int | None, float]:
    """The text that is to be supported, or None for a symmetric task, and the log of its prior probability.

    Where one text nearly always says more than the other, as a source does, a symmetric head can tell which is which.
    It would fit the rows, and be wrong on a pair in the other order.
    """
    if not features.layout.has_pairs:
        return {None: 0.0}
    differences = features.encoded[:, features.layout.blocks["nli entailment difference"]]
    one_sidedness = differences.mean() ** 2 / (np.square(differences).mean() or 1.0)
    return {None: _SYMMETRY_LOG_PRIOR - _ONE_SIDEDNESS_COST * one_sidedness, 1: 0.0, 0: -4.0}


def _kind_columns(features: JudgeFeatures, kind: str) -> list[int]:
    """For the first text, the second and either."""
    first = features.layout.width + features.evidence.kinds[kind].first_feature
    return [first + features.evidence.first_sided, first + features.evidence.first_sided + 1, first + 2]


def _scales(features: JudgeFeatures, wide: float, evidence: float) -> np.ndarray:
    scales, blocks = np.full(features.width, evidence * HASHED_PRIOR_STD), features.layout.blocks
    for kind in features.evidence.kinds:
        scales[_kind_columns(features, kind)] = evidence * KIND_PRIOR_STD
        for side in (None, 0, 1):  # a few rows cannot teach a gate, so it stays the ready head's
            scales[features.layout.width + np.array(features.evidence.banded_features(kind, side))] = 0
    for name, block in blocks.items():
        name = name.removesuffix(" difference")
        if name in _COLUMN_STDS:
            scales[block] = _COLUMN_STDS[name]
        else:
            values = features.encoded[:, blocks[name]]
            # The second term keeps rows that are all alike from blowing up their differences.
            spread = np.sqrt(values.var(axis=0).sum() + 1e-3 * np.square(values[0]).sum()) or 1.0
            scales[block] = wide * _BLOCK_STDS[name][not features.layout.has_pairs] / spread
    return scales


def _guess(features: JudgeFeatures, ready: Sequence[ReadyHead], supported: int | None) -> tuple[np.ndarray, float]:
    """The ready head for the question, and the value of its weighted sum at which it cannot decide."""
    head = ready[supported is not None]
    return head.weights(features.layout, features.evidence, turned=supported == 0), -head.bias
