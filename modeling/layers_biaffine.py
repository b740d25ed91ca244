"""Biaffine scoring, shared by the parser and the pair attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BLOCK = 128  # pairs, whose products then stay in a processor's cache


class Biaffine(nn.Module):
    """`score_k(x, y) = [x; 1]ᵀ W_k [y; 1]` (Dozat and Manning 2017). The owning model initialises `weight`."""

    def __init__(self, width: int, num_scores: int = 1) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(width + 1, num_scores, width + 1))

    def all_pairs(self, x: Tensor, y: Tensor) -> Tensor:
        """The first score of every pair: [batch, m, width], [batch, n, width] → [batch, m, n]."""
        return _with_bias(x) @ self.weight[:, 0] @ _with_bias(y).mT

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        """Every score of the given pairs: [pairs, width], [pairs, width] → [pairs, num_scores]."""
        scores = []
        for left, right in zip(_with_bias(x).split(_BLOCK), _with_bias(y).split(_BLOCK), strict=True):
            projected = (left @ self.weight.flatten(1)).unflatten(1, self.weight.shape[1:])
            scores.append((right[:, None] @ projected.mT)[:, 0])
        return torch.cat(scores)


def _with_bias(x: Tensor) -> Tensor:
    return functional.pad(x, (0, 1), value=1.0)
