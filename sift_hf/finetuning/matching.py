"""The steps that fit a model's matcher, and the mix of a model that also has an encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from datasets import Dataset

from ..fitting.class_weights import BalancedWeights
from ..fitting.matcher import LinearModel, Rows, choose_penalty, count_matrix, fit_matcher, target_matrix
from ..fitting.mix import fit_mix
from ..modeling.errors import InputError
from ..preprocessing.columns.access import read_column
from ..preprocessing.columns.labels import LabelSet


class MatcherFit:
    """A model's matcher and its encoded training rows. One that was fitted before goes on from its weights."""

    def __init__(self, model: Any, dataset: Dataset, groups: np.ndarray, balanced: BalancedWeights | None) -> None:
        self.model, labels = model, LabelSet.of_config(model.config)
        counts = count_matrix(read_column(dataset, "match_evidence"), len(model.matcher.weight))
        if counts.nnz == 0:
            raise InputError("matching finds nothing to weigh in any training pair: their graphs are empty, or nearly")
        self.encoded_labels = list(read_column(dataset, "labels"))
        targets = target_matrix(self.encoded_labels, labels)
        weights = balanced.of(targets) if balanced else np.ones((len(targets), 1))
        self.rows = Rows(counts, targets, labels.problem_type, weights)
        before = LinearModel(*(tensor.detach().cpu().numpy().copy() for tensor in model.matcher.parameters()))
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
        others, counts = self.rows.select(np.setdiff1d(range(len(self.rows.targets)), rows)), self.rows.counts[rows]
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
        rows = self.rows
        return fit_mix(encoder_logits, self.matcher_logits, rows.targets, rows.problem_type, rows.weights)
