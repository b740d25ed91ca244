"""What the judge expects of a task before it has seen a label, as Gaussian priors on its head's weights.

All figures are in log-odds, and were chosen on the dev rows of `benchmarks/judge`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..modeling.match_evidence import FAMILIES
from .judge_head import Features, JudgeHead


class _Column(NamedTuple):
    spread: float  # its usual standard deviation, which the weights below are for
    if_same: float  # the weight to expect when the question is whether the texts mean the same
    if_supported: float  # and when it is whether one supports the other
    leeway: float  # how far the weight may be from that


_COLUMNS = {
    "nli entailment": _Column(4.0, 1.5, 1.5, 0.7),
    "nli contradiction": _Column(3.0, 0.0, 0.0, 0.4),
    "nli gap": _Column(2.0, 0.0, 0.0, 0.3),
    "sentence cosine": _Column(0.6, 1.0, 0.3, 1.0),
}
# How far the logits may spread through a block of many columns: for pairs, and for single texts.
_BLOCKS = {"nli states": (1.0, 3.0), "sentence embedding": (0.5, 2.0)}
# Of log(1 + count), for findings in the text that is to be supported, or in either.
_EXPECTED_OF_KINDS = {
    **{kind: -0.3 for family in FAMILIES.values() for kind in family.weighty},
    "word unmatched": -0.4,
    "edge kept": 0.4,
    **dict.fromkeys(["edge changed", "edge far", "edge rival", "edge reversed", "edge relabelled"], -0.17),
    **dict.fromkeys(["order crosses", "order crosses word", "order far", "order rival"], -0.17),
    **dict.fromkeys(["edge embeds top", "word of negation unmatched"], -0.17),
}
_OF_KINDS, _OF_HASHED = 0.3, 0.25  # the leeway of a kind's own features, and of those with a relation or a word
_OF_ORDER = 0.7  # the share of all this for columns that tell the texts' order
# Factors for the wide blocks and for the evidence, each with the log of its prior chance.
_BREADTHS = {(1.0, 1.0): 0.0, (0.4, 0.4): 0.0, (1.0, 3.0): -1.0, (3.0, 1.0): -1.0, (3.0, 3.0): -1.0}
_OF_BIAS = 3.0
# Around an earlier head: the share of the leeway that is left, the bias's, and how much likelier such a prior is.
_OF_EARLIER, _OF_EARLIER_BIAS, _LOG_CHANCE_OF_EARLIER = 0.5, 0.5, 3.0


class Prior(NamedTuple):
    scales: np.ndarray  # [column]: each weight's standard deviation
    bias_scale: float
    guess: np.ndarray  # [column]: weights that rank the rows well, for a label that only the rows can name
    start: JudgeHead | None  # if given, the mean of the prior, in place of the guess
    log_chance: float
    is_symmetric: bool


def list_priors(features: Features, earlier: JudgeHead | None) -> Iterator[Prior]:
    tells_order = features.tells_order
    for supported, log_chance_of_question in _questions(features).items():
        is_symmetric, guess = supported is None, _guess(features, supported)
        fits_earlier = earlier is not None and supported != 0 and (not is_symmetric or earlier.is_symmetric(features))
        for (wide, evidence), log_chance_of_breadth in _BREADTHS.items():
            scales = _scales(features, wide, evidence) * np.where(tells_order, 0 if is_symmetric else _OF_ORDER, 1)
            log_chance = log_chance_of_question + log_chance_of_breadth
            yield Prior(scales, _OF_BIAS, guess, None, log_chance, is_symmetric)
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
    return {None: 1.5 - 10 * one_sidedness, 1: 0.0, 0: -2.0}


def _kind_columns(features: Features, kind: str) -> list[int]:
    """For the first text, the second and either."""
    first = features.layout.width + features.evidence.kinds[kind].first_feature
    return [first + features.evidence.first_sided, first + features.evidence.first_sided + 1, first + 2]


def _scales(features: Features, wide: float, evidence: float) -> np.ndarray:
    scales, blocks = np.full(features.width, evidence * _OF_HASHED), features.layout.blocks
    for kind in features.evidence.kinds:
        scales[_kind_columns(features, kind)] = evidence * _OF_KINDS
    for name, block in blocks.items():
        name = name.removesuffix(" difference")
        if name in _COLUMNS:
            scales[block] = _COLUMNS[name].leeway / _COLUMNS[name].spread
        else:
            values = features.encoded[:, blocks[name]]
            # The second term keeps rows that are all alike from blowing up their differences.
            spread = np.sqrt(values.var(axis=0).sum() + 1e-3 * np.square(values[0]).sum()) or 1.0
            scales[block] = wide * _BLOCKS[name][not features.layout.has_pairs] / spread
    return scales


def _guess(features: Features, supported: int | None) -> np.ndarray:
    guess, blocks = np.zeros(features.width), features.layout.blocks
    for name in _COLUMNS.keys() & blocks.keys():
        spread, if_same, if_supported, _ = _COLUMNS[name]
        guess[blocks[name]] = weight = (if_same if supported is None else if_supported) / spread
        if supported is not None and f"{name} difference" in blocks:
            guess[blocks[f"{name} difference"]] = weight if supported else -weight
    for kind in _EXPECTED_OF_KINDS.keys() & features.evidence.kinds.keys():
        guess[_kind_columns(features, kind)[2 if supported is None else supported]] = _EXPECTED_OF_KINDS[kind]
    return guess
