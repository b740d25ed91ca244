"""`--class_weights balanced`: each class counts as much in the loss, however few rows it has."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..preprocessing.columns.labels import MULTI_LABEL


class BalancedWeights:
    """scikit-learn's `rows / (classes × the class's rows)`. With lists of labels, each label is two classes."""

    def __init__(self, targets: np.ndarray, problem_type: str) -> None:
        """`targets` is the training rows' [row, label] zeros and ones."""
        self.is_multi_label = problem_type == MULTI_LABEL
        counts = targets.sum(axis=0)
        counts = np.stack([len(targets) - counts, counts]) if self.is_multi_label else counts
        shares = counts * np.count_nonzero(counts, axis=0) / len(targets)
        self.weights = 1 / np.where(counts > 0, shares, 1)  # [class], or [absent or present, label]

    def of(self, targets: np.ndarray) -> np.ndarray:
        """[row, 1], or [row, label] for lists."""
        if self.is_multi_label:
            return np.where(targets > 0, self.weights[1], self.weights[0])
        return targets @ self.weights[:, None]

    def loss(self, logits: Tensor, labels: Any) -> Tensor:
        """A plain mean over the rows. PyTorch divides by the batch's weights, which undoes them in a small batch."""
        logits, labels = logits.float(), labels.to(logits.device)
        weights = torch.from_numpy(self.weights).float().to(logits.device)
        if self.is_multi_label:
            weights = torch.where(labels > 0, weights[1], weights[0])
            return functional.binary_cross_entropy_with_logits(logits, labels.float(), weights)
        return (functional.cross_entropy(logits, labels, reduction="none") * weights[labels]).mean()
