"""Fit a ready head: a weight for each kind of finding, times a gate that rises with the graphs' overlap.

The settings, and the weights that the encoders start from, were chosen on dev rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sift_hf.inference.ready import ReadyHead
from sift_hf.modeling.match_evidence import NUM_BANDS
from sift_hf.modeling.match_findings import Kind
from sift_hf.modeling.prediction import MULTI_LABEL
from sift_hf.training.linear.judge_priors import JudgeFeatures
from sift_hf.training.linear.solver import Targets, solve

_ROWS = 1000  # all sets together count as so many, against the penalties
_KIND_PENALTY, _GATE_PENALTY, _GATE_TOP_PENALTY = 3.0, 1.0, 100.0
_FOR_IDENTICAL = 12.0  # more than the encoders can say against a pair
_SIDES = {"either": None, "first": 0, "second": 1}


class Task(NamedTuple):
    labels: list[str]
    encoders: dict[str, float]  # fixed: made pairs, which are all on one topic, cannot teach these
    sides: dict[str, Sequence[str] | None]  # the kinds that each weighs, or all
    ceilings: dict[str, dict[str, list[float]]]  # by side and kind, for the top bands, whatever the fit says


class FittingSet(NamedTuple):
    features: JudgeFeatures
    labels: np.ndarray
    weight: float


def row_weights(sets: Sequence[FittingSet]) -> np.ndarray:
    """Both labels weigh the same inside every set, so knowing a row's source says nothing about its label."""
    weights = np.concatenate([one.weight / np.bincount(one.labels, minlength=2)[one.labels] for one in sets])
    return weights * _ROWS / weights.sum()


def fit_head(task: Task, sets: Sequence[FittingSet], with_evidence: bool = True) -> ReadyHead:
    layout, evidence = sets[0].features.layout, sets[0].features.evidence
    kinds = [(side, kind) for side, some in task.sides.items() for kind in some or evidence.kinds if with_evidence]
    kinds = [(side, kind) for side, kind in kinds if kind != Kind.TEXT_IDENTICAL]
    columns = [feature for side, kind in kinds for feature in evidence.banded_features(kind, _SIDES[side])]
    start = ReadyHead(task.labels, 0.0, task.encoders, {})
    offsets = np.concatenate([one.features @ start.weights(layout, evidence) for one in sets])
    counts = np.concatenate([one.features.counts[:, columns].toarray() for one in sets])
    labels = np.concatenate([one.labels for one in sets])
    bias, weights = _solve([kind for _, kind in kinds], counts, offsets, labels, row_weights(sets))
    findings: dict[str, dict[str, list[float]]] = {side: {} for side in task.sides}
    for (side, kind), by_band in zip(kinds, weights, strict=True):
        if ceilings := task.ceilings.get(side, {}).get(kind):
            by_band[-len(ceilings) :] = by_band[-len(ceilings) :].clip(max=ceilings)
        if np.abs(by_band).max() >= 0.005:
            findings[side][kind] = (by_band.round(3) + 0.0).tolist()
    if with_evidence:
        findings[next(iter(findings))][Kind.TEXT_IDENTICAL] = [_FOR_IDENTICAL] * NUM_BANDS
    return start._replace(bias=round(bias, 3), findings=findings)


def _gate_of(kind: str) -> int:
    """One for what is placed otherwise, one for words that one text lacks, and one for the rules."""
    subject = kind.split()[0]
    if (subject in ("edge", "order") and "lacks" not in kind) or "swapped" in kind or "moved" in kind:
        return 0
    return 1 if subject in ("word", "edge", "order", "wording", "more", "text") else 2


def _solve(
    kinds: list[str], counts: np.ndarray, offsets: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The bias and [kind, band]. A gate is a sum of steps, so it can only rise."""
    gates = np.eye(3)[[_gate_of(kind) for kind in kinds]]

    def unpack(flat: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        return flat[0], flat[1 : 1 + len(kinds)], flat[1 + len(kinds) :].reshape(3, NUM_BANDS)

    def logits(flat: np.ndarray) -> np.ndarray:
        bias, of_kinds, steps = unpack(flat)
        return (bias + offsets + counts @ (of_kinds[:, None] * (gates @ steps.cumsum(axis=1))).ravel())[:, None]

    def backward(flat: np.ndarray, errors: np.ndarray) -> np.ndarray:
        _, of_kinds, steps = unpack(flat)
        slopes = (errors[:, 0] @ counts).reshape(len(kinds), NUM_BANDS)
        by_step = (gates.T @ (slopes * of_kinds[:, None]))[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.r_[errors.sum(), (slopes * (gates @ steps.cumsum(axis=1))).sum(axis=1), by_step.ravel()]

    def penalty(flat: np.ndarray) -> tuple[float, np.ndarray]:
        _, of_kinds, steps = unpack(flat)
        excess = steps.sum(axis=1, keepdims=True) - 1
        cost = (
            _KIND_PENALTY * of_kinds @ of_kinds
            + _GATE_PENALTY * (steps**2).sum()
            + _GATE_TOP_PENALTY * (excess**2).sum()
        )
        return cost / 2, np.r_[
            0, _KIND_PENALTY * of_kinds, (_GATE_PENALTY * steps + _GATE_TOP_PENALTY * excess).ravel()
        ]

    start = np.r_[np.zeros(1 + len(kinds)), np.full(3 * NUM_BANDS, 1 / NUM_BANDS)]
    # Only what is kept can speak for a pair.
    bounds = [
        (None, None),
        *((0, None) if "kept" in kind else (None, 0) for kind in kinds),
        *[(0, None)] * 3 * NUM_BANDS,
    ]
    targets = Targets(labels[:, None], MULTI_LABEL, weights[:, None])  # one label, so one sigmoid
    bias, of_kinds, steps = unpack(solve(logits, backward, penalty, start, targets, bounds=bounds))
    return float(bias), of_kinds[:, None] * (gates @ steps.cumsum(axis=1))
