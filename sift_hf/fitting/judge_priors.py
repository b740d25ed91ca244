"""What the judge expects of a task before it has seen a label, as Gaussian priors on its head's weights.

All figures are in log-odds, and were chosen on the dev rows of `benchmarks/judge`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..ready.heads import ReadyHead
from .judge_head import Features, JudgeHead

# How far the weight of each of the encoders' single columns may be from the expected.
_COLUMNS = {
    "nli entailment": 0.175,
    "nli contradiction": 0.13,
    "nli gap": 0.15,
    "sentence cosine": 1.7,
    "sentence distance": 3.0,
}
# How far the logits may spread through a block of many columns: for pairs, and for single texts.
_BLOCKS = {"nli states": (1.0, 3.0), "sentence embedding": (0.5, 2.0)}
_OF_KINDS, _OF_HASHED = 0.3, 0.25  # the leeway of a kind's own features, and of those with a relation or a word
_OF_ORDER = 0.7  # the share of all this for columns that tell the texts' order
# Factors for the wide blocks and for the evidence, each with the log of its prior chance.
_BREADTHS = {(1.0, 1.0): 0.0, (0.4, 0.4): 0.0, (1.0, 3.0): -1.0, (3.0, 1.0): -1.0, (3.0, 3.0): -1.0}
_NARROWEST = (0.4, 0.4)
_OF_BIAS = 3.0
_LOG_CHANCE_OF_SYMMETRY, _AGAINST_SYMMETRY = 3.0, 10.0  # the second for each unit of one-sidedness
# Close to a ready head: the share of the narrowest leeway that is left, and the bias's.
_OF_READY, _OF_READY_BIAS = 0.3, 0.7
# Around an earlier head: the share of the leeway that is left, the bias's, and how much likelier such a prior is.
_OF_EARLIER, _OF_EARLIER_BIAS, _LOG_CHANCE_OF_EARLIER = 0.5, 0.5, 3.0


class Prior(NamedTuple):
    scales: np.ndarray  # [column]: each weight's standard deviation
    bias_scale: float
    guess: np.ndarray  # [column]: weights that rank the rows well, for a label that only the rows can name
    start: JudgeHead | None  # if given, the mean of the prior, in place of the guess
    log_chance: float
    is_symmetric: bool
    threshold: float | None = None  # the guess at which two classes are expected to part; else at the rows' mean


def list_priors(features: Features, earlier: JudgeHead | None, ready: Sequence[ReadyHead]) -> Iterator[Prior]:
    """`ready` are the heads of same-meaning and supported."""
    tells_order = features.tells_order
    for supported, log_chance_of_question in _questions(features).items():
        is_symmetric, (guess, threshold) = supported is None, _guess(features, ready, supported)
        fits_earlier = earlier is not None and supported != 0 and (not is_symmetric or earlier.is_symmetric(features))
        for (wide, evidence), log_chance_of_breadth in _BREADTHS.items():
            scales = _scales(features, wide, evidence) * np.where(tells_order, 0 if is_symmetric else _OF_ORDER, 1)
            log_chance = log_chance_of_question + log_chance_of_breadth
            yield Prior(scales, _OF_BIAS, guess, None, log_chance, is_symmetric)
            if (wide, evidence) == _NARROWEST and features.layout.has_pairs:
                near = Prior(_OF_READY * scales, _OF_READY_BIAS, guess, None, log_chance, is_symmetric)
                yield near._replace(threshold=threshold)
            if fits_earlier:
                log_chance += _LOG_CHANCE_OF_EARLIER
                yield Prior(_OF_EARLIER * scales, _OF_EARLIER_BIAS, 0 * guess, earlier, log_chance, is_symmetric)


def _questions(features: Features) -> dict[int | None, float]:
    """The text that is to be supported, or None for a symmetric task, and the log of its prior chance.

    Where one text nearly always says more than the other, as a source does, a symmetric head can tell which is which.
    It would fit the rows, and be wrong on a pair in the other order.
    """
    if not features.layout.has_pairs:
        return {None: 0.0}
    differences = features.encoded[:, features.layout.blocks["nli entailment difference"]]
    one_sidedness = differences.mean() ** 2 / (np.square(differences).mean() or 1.0)
    return {None: _LOG_CHANCE_OF_SYMMETRY - _AGAINST_SYMMETRY * one_sidedness, 1: 0.0, 0: -4.0}


def _kind_columns(features: Features, kind: str) -> list[int]:
    """For the first text, the second and either."""
    first = features.layout.width + features.evidence.kinds[kind].first_feature
    return [first + features.evidence.first_sided, first + features.evidence.first_sided + 1, first + 2]


def _scales(features: Features, wide: float, evidence: float) -> np.ndarray:
    scales, blocks = np.full(features.width, evidence * _OF_HASHED), features.layout.blocks
    for kind in features.evidence.kinds:
        scales[_kind_columns(features, kind)] = evidence * _OF_KINDS
        for side in (None, 0, 1):  # a few rows cannot teach a gate, so it stays the ready head's
            scales[features.layout.width + np.array(features.evidence.banded_features(kind, side))] = 0
    for name, block in blocks.items():
        name = name.removesuffix(" difference")
        if name in _COLUMNS:
            scales[block] = _COLUMNS[name]
        else:
            values = features.encoded[:, blocks[name]]
            # The second term keeps rows that are all alike from blowing up their differences.
            spread = np.sqrt(values.var(axis=0).sum() + 1e-3 * np.square(values[0]).sum()) or 1.0
            scales[block] = wide * _BLOCKS[name][not features.layout.has_pairs] / spread
    return scales


def _guess(features: Features, ready: Sequence[ReadyHead], supported: int | None) -> tuple[np.ndarray, float]:
    """The ready head for the question, and the value of its weighted sum at which it cannot decide."""
    head = ready[supported is not None]
    return head.weights(features.layout, features.evidence, turned=supported == 0), -head.bias
