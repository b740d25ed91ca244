"""The step that fits a judge's head."""

import logging
from typing import Any

import numpy as np
import torch
from datasets import Dataset

from ..fitting.class_weights import BalancedWeights
from ..fitting.judge import fit_judge
from ..fitting.judge_head import Features, JudgeHead
from ..fitting.matcher import count_matrix, target_matrix
from ..jobs.memory import release_freed_memory
from ..modeling.errors import InputError, excerpt
from ..modeling.match_evidence import judge_evidence
from ..preprocessing.columns.access import read_column
from ..preprocessing.columns.labels import SINGLE_LABEL, LabelSet
from ..ready.heads import ReadyHead

logger = logging.getLogger(__name__)


def fit_head(
    model: Any, dataset: Dataset, groups: np.ndarray, balanced: BalancedWeights | None, ready_head: str | None = None
) -> float:
    """On rows of `add_judge_features`. A judge that was fitted before stays near its head. Returns the rows' loss."""
    release_freed_memory()
    config, labels = model.config, LabelSet.of_config(model.config)
    features, encoded_labels = _read_features(model, dataset), list(read_column(dataset, "labels"))
    targets = target_matrix(encoded_labels, labels)
    earlier = _head_of(model) if model.judge.is_fitted else None
    row_weights = balanced.of(targets) if balanced else None
    if ready_head:
        head = _oriented(ReadyHead.load(ready_head), features, targets, labels)
    else:
        head = fit_judge(features, targets, labels.problem_type, groups, row_weights, earlier)
    if config.sentence_pair:
        logger.info("The order of the two texts %s.", "plays no part" if head.is_symmetric(features) else "may matter")

    weight, width = torch.from_numpy(head.weight).float(), features.layout.width
    model.judge.out_proj.load_state_dict({"weight": weight[:width].T, "bias": torch.from_numpy(head.bias).float()})
    if config.has_matcher:
        model.matcher.set(weight[width:], torch.zeros(config.num_labels))
    return model.loss(torch.from_numpy(head.logits(features)), torch.tensor(encoded_labels)).item()


def _oriented(ready: ReadyHead, features: Features, targets: np.ndarray, labels: LabelSet) -> JudgeHead:
    """As it is, for the class that has its name, or else for the one whose rows it scores higher."""
    if labels.problem_type != SINGLE_LABEL or len(labels.names) != 2:
        raise InputError(f"a ready model tells two classes apart, and the labels are {excerpt(list(labels.names))}")
    weights = ready.weights(features.layout, features.evidence)
    scores = features.times(weights)
    agreeing = (targets.T @ (scores - scores.mean())).argmax()
    if set(labels.names) == set(ready.labels):
        agreeing = list(labels.names).index(ready.labels[1])
    logger.info("The ready model's %r stands for %r.", ready.labels[1], labels.names[agreeing])
    signs = np.eye(2)[agreeing] - 0.5
    return JudgeHead(np.outer(weights, signs), ready.bias * signs)


def _read_features(model: Any, dataset: Dataset) -> Features:
    layout, evidence = model.judge.layout, judge_evidence(tuple(model.config.evidence_families))
    rows = (np.frombuffer(row, np.float32) for row in read_column(dataset, "judge_features"))
    encoded = np.fromiter(rows, np.dtype((float, (layout.width,))), len(dataset))
    found = read_column(dataset, "match_evidence") if model.config.has_matcher else [[]] * len(dataset)
    return Features(layout, encoded, evidence, count_matrix(found, evidence.num_features))


def _head_of(model: Any) -> JudgeHead:
    weight, bias = model.judge.out_proj.weight.T, model.judge.out_proj.bias
    if model.config.has_matcher:
        weight, bias = torch.cat([weight, model.matcher.weight]), bias + model.matcher.bias
    return JudgeHead(*(tensor.detach().cpu().numpy().astype(float) for tensor in (weight, bias)))
