"""The steps that fit a judge's head, a matcher, and the mix of a matcher with an encoder."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from datasets import Dataset

from ...console import release_freed_memory
from ...inference.ready import ReadyHead
from ...modeling.errors import InputError, excerpt
from ...modeling.match_evidence import judge_evidence
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification
from ...modeling.prediction import SINGLE_LABEL, LinearHead
from ...preprocessing.columns.access import read_column
from ...preprocessing.columns.labels import LabelSet
from ..linear.judge import fit_judge
from ..linear.judge_priors import JudgeFeatures
from ..linear.matcher import Rows, choose_penalty, count_matrix, fit_matcher, fit_mix, target_matrix
from ..linear.solver import BalancedWeights, Targets

logger = logging.getLogger(__name__)


def fit_head(
    model: SemanticGraphForSequenceClassification,
    dataset: Dataset,
    groups: np.ndarray,
    balanced: BalancedWeights | None,
    ready_head: str | None = None,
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
        logger.info("The order of the two texts %s.", "plays no part" if features.ignores_order(head) else "may matter")

    weight, width = torch.from_numpy(head.weight).float(), features.layout.width
    model.judge.out_proj.load_state_dict({"weight": weight[:width].T, "bias": torch.from_numpy(head.bias).float()})
    if config.has_matcher:
        model.matcher.set(weight[width:], torch.zeros(config.num_labels))
    return model.loss(torch.from_numpy(head.logits(features)), torch.tensor(encoded_labels)).item()


def _oriented(ready: ReadyHead, features: JudgeFeatures, targets: np.ndarray, labels: LabelSet) -> LinearHead:
    """As it is, for the class that has its name, or else for the one whose rows it scores higher."""
    if labels.problem_type != SINGLE_LABEL or len(labels.names) != 2:
        raise InputError(f"a ready model tells two classes apart, and the labels are {excerpt(list(labels.names))}")
    weights = ready.weights(features.layout, features.evidence)
    scores = features @ weights
    agreeing = (targets.T @ (scores - scores.mean())).argmax()
    if set(labels.names) == set(ready.labels):
        agreeing = list(labels.names).index(ready.labels[1])
    logger.info("The ready model's %r stands for %r.", ready.labels[1], labels.names[agreeing])
    signs = np.eye(2)[agreeing] - 0.5
    return LinearHead(np.outer(weights, signs), ready.bias * signs)


def _read_features(model: Any, dataset: Dataset) -> JudgeFeatures:
    layout, evidence = model.judge.layout, judge_evidence(tuple(model.config.evidence_families))
    rows = (np.frombuffer(row, np.float32) for row in read_column(dataset, "judge_features"))
    encoded = np.fromiter(rows, np.dtype((float, (layout.width,))), len(dataset))
    found = read_column(dataset, "match_evidence") if model.config.has_matcher else [[]] * len(dataset)
    return JudgeFeatures(layout, encoded, evidence, count_matrix(found, evidence.num_features))


def _head_of(model: SemanticGraphForSequenceClassification) -> LinearHead:
    weight, bias = model.judge.out_proj.weight.T, model.judge.out_proj.bias
    if model.config.has_matcher:
        weight, bias = torch.cat([weight, model.matcher.weight]), bias + model.matcher.bias
    return LinearHead(*(tensor.detach().cpu().numpy().astype(float) for tensor in (weight, bias)))


class MatcherFit:
    """A model's matcher and its encoded training rows. One that was fitted before goes on from its weights."""

    def __init__(
        self,
        model: SemanticGraphForSequenceClassification,
        dataset: Dataset,
        groups: np.ndarray,
        balanced: BalancedWeights | None,
    ) -> None:
        self.model, labels = model, LabelSet.of_config(model.config)
        counts = count_matrix(read_column(dataset, "match_evidence"), len(model.matcher.weight))
        if counts.nnz == 0:
            raise InputError("matching finds nothing to weigh in any training pair: their graphs are empty, or nearly")
        self.encoded_labels = list(read_column(dataset, "labels"))
        targets = target_matrix(self.encoded_labels, labels)
        weights = balanced.of(targets) if balanced else np.ones((len(targets), 1))
        self.rows = Rows(counts, Targets(targets, labels.problem_type, weights))
        before = LinearHead(*(tensor.detach().cpu().numpy().copy() for tensor in model.matcher.parameters()))
        self.prior = before if before.weight.any() else None
        self.penalty = choose_penalty(self.rows, groups, self.prior)

    def fit(self) -> float:
        """On all rows. Returns their loss."""
        fitted = fit_matcher(self.rows, self.penalty, self.prior)
        self.model.matcher.set(*map(torch.from_numpy, fitted))
        logits = torch.from_numpy(fitted.logits(self.rows.counts))
        return self.model.loss(logits, torch.tensor(self.encoded_labels)).item()

    def held_out_logits(self, rows: Sequence[int]) -> np.ndarray:
        """Those of a matcher that has not seen these rows."""
        others, counts = self.rows.select(np.setdiff1d(range(len(self.encoded_labels)), rows)), self.rows.counts[rows]
        logits = fit_matcher(others, self.penalty).logits(counts)
        if self.prior is not None:
            # The earlier training may have had a row, unless it left one of the row's features without a weight.
            is_new = counts @ ~self.prior.weight.any(axis=1) > 0
            logits[is_new] = fit_matcher(others, self.penalty, self.prior).logits(counts)[is_new]
        return logits


class MixFit:
    """Weighs the encoder against the matcher, on training rows that neither has seen."""

    def __init__(self, matcher: MatcherFit, dataset: Dataset, held_out: Sequence[int]) -> None:
        self.dataset, self.rows = dataset.select(held_out), matcher.rows.select(held_out)
        self.matcher_logits = matcher.held_out_logits(held_out)

    def weights(self, encoder_logits: np.ndarray) -> tuple[float, float]:
        return fit_mix(encoder_logits, self.matcher_logits, self.rows.targets)
