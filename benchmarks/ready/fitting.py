"""Fit a ready head: a weight for each kind of finding, times a gate that rises with the graphs' overlap.

The settings were chosen on dev rows.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sift_hf.inference.ready import ReadyHead
from sift_hf.modeling.match_evidence import NUM_BANDS
from sift_hf.modeling.match_findings import Kind
from sift_hf.modeling.prediction import MULTI_LABEL
from sift_hf.training.linear.judge_priors import JudgeFeatures
from sift_hf.training.linear.solver import Targets, solve

_KIND_PENALTY, _GATE_PENALTY, _GATE_TOP_PENALTY = 3.0, 1.0, 100.0
_FOR_IDENTICAL = 12.0  # more than the encoders can say against a pair
_SIDES = {"either": None, "first": 0, "second": 1}


class Task(NamedTuple):
    labels: list[str]
    encoders: Mapping[str, float | None]  # each block's weight, or None to have it fitted
    sides: dict[str, Sequence[str] | None]  # the kinds that each weighs, or all
    ceilings: dict[str, dict[str, list[float]]]  # by side and kind, for the top bands, whatever the fit says
    harmless: Sequence[str] = ()  # these kinds can speak for a pair, as can what is kept; the others only against it
    num_rows: int = 1000  # all sets together count as so many, against the penalties
    known: Mapping[str, dict[str, list[float]]] = {}  # weights of findings, which the fitted ones are added to


class FittingSet(NamedTuple):
    features: JudgeFeatures
    labels: np.ndarray
    weight: float
    is_balanced: bool = True  # both labels weigh the same, so a row's source says nothing about its label


def row_weights(sets: Sequence[FittingSet]) -> np.ndarray:
    """They add up to 1."""
    weights = []
    for one in sets:
        shares = 1 / np.bincount(one.labels)[one.labels] if one.is_balanced else np.ones(len(one.labels))
        weights.append(one.weight * shares / shares.sum())
    return np.concatenate(weights) / sum(one.weight for one in sets)


def fit_head(task: Task, sets: Sequence[FittingSet], with_evidence: bool = True) -> ReadyHead:
    layout, evidence = sets[0].features.layout, sets[0].features.evidence
    kinds = [(side, kind) for side, some in task.sides.items() for kind in some or evidence.kinds if with_evidence]
    kinds = [(side, kind) for side, kind in kinds if kind != Kind.TEXT_IDENTICAL]
    columns = [feature for side, kind in kinds for feature in evidence.banded_features(kind, _SIDES[side])]
    free = [name for name, weight in task.encoders.items() if weight is None]
    start = ReadyHead(task.labels, 0.0, {name: weight or 0.0 for name, weight in task.encoders.items()}, {**task.known})
    encoded = np.concatenate([one.features.encoded[:, [layout.blocks[name].start for name in free]] for one in sets])
    offsets = np.concatenate([one.features @ start.weights(layout, evidence) for one in sets])
    counts = np.concatenate([one.features.counts[:, columns].toarray() for one in sets])
    labels = np.concatenate([one.labels for one in sets])
    targets = Targets(labels[:, None], MULTI_LABEL, task.num_rows * row_weights(sets)[:, None])  # so one sigmoid
    dense = np.column_stack([np.ones(len(labels)), encoded])
    (bias, *fitted), weights = _solve([kind for _, kind in kinds], task.harmless, dense, counts, offsets, targets)
    findings: dict[str, dict[str, list[float]]] = {side: {} for side in task.sides}
    for (side, kind), by_band in zip(kinds, weights, strict=True):
        by_band += task.known.get(side, {}).get(kind, 0.0)
        if ceilings := task.ceilings.get(side, {}).get(kind):
            by_band[-len(ceilings) :] = by_band[-len(ceilings) :].clip(max=ceilings)
        if np.abs(by_band).max() >= 0.005:
            findings[side][kind] = (by_band.round(3) + 0.0).tolist()
    if with_evidence:
        findings[next(iter(findings))][Kind.TEXT_IDENTICAL] = [_FOR_IDENTICAL] * NUM_BANDS
    return start._replace(bias=bias, encoders=start.encoders | dict(zip(free, fitted, strict=True)), findings=findings)


def _gate_of(kind: str) -> int:
    """One for what is placed otherwise, one for words that one text lacks, and one for replacements."""
    subject = kind.split()[0]
    if (subject in ("edge", "order") and "lacks" not in kind) or "swapped" in kind or "moved" in kind:
        return 0
    is_lacking = subject in ("word", "edge", "order", "wording", "more", "text") and kind != Kind.WORDING_REPLACED
    return 1 if is_lacking else 2


def _solve(
    kinds: list[str],
    harmless: Sequence[str],
    dense: np.ndarray,
    counts: np.ndarray,
    offsets: np.ndarray,
    targets: Targets,
) -> tuple[list[float], np.ndarray]:
    """The weights of the `dense` columns, and [kind, band]. A gate is a sum of steps, so it can only rise."""
    gates, width = np.eye(3)[[_gate_of(kind) for kind in kinds]], dense.shape[1]

    def unpack(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return flat[:width], flat[width : width + len(kinds)], flat[width + len(kinds) :].reshape(3, NUM_BANDS)

    def logits(flat: np.ndarray) -> np.ndarray:
        of_dense, of_kinds, steps = unpack(flat)
        by_band = of_kinds[:, None] * (gates @ steps.cumsum(axis=1))
        return (offsets + dense @ of_dense + counts @ by_band.ravel())[:, None]

    def backward(flat: np.ndarray, errors: np.ndarray) -> np.ndarray:
        _, of_kinds, steps = unpack(flat)
        slopes = (errors[:, 0] @ counts).reshape(len(kinds), NUM_BANDS)
        by_step = (gates.T @ (slopes * of_kinds[:, None]))[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.r_[errors[:, 0] @ dense, (slopes * (gates @ steps.cumsum(axis=1))).sum(axis=1), by_step.ravel()]

    def penalty(flat: np.ndarray) -> tuple[float, np.ndarray]:
        _, of_kinds, steps = unpack(flat)
        excess = steps.sum(axis=1, keepdims=True) - 1
        cost = (
            _KIND_PENALTY * of_kinds @ of_kinds
            + _GATE_PENALTY * (steps**2).sum()
            + _GATE_TOP_PENALTY * (excess**2).sum()
        )
        return cost / 2, np.r_[
            np.zeros(width), _KIND_PENALTY * of_kinds, (_GATE_PENALTY * steps + _GATE_TOP_PENALTY * excess).ravel()
        ]

    start = np.r_[np.zeros(width + len(kinds)), np.full(3 * NUM_BANDS, 1 / NUM_BANDS)]
    bounds = [
        *[(None, None)] * width,
        *((0, None) if "kept" in kind or kind in harmless else (None, 0) for kind in kinds),
        *[(0, None)] * 3 * NUM_BANDS,
    ]
    of_dense, of_kinds, steps = unpack(solve(logits, backward, penalty, start, targets, bounds=bounds))
    return of_dense.round(3).tolist(), of_kinds[:, None] * (gates @ steps.cumsum(axis=1))
