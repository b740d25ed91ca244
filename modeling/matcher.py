"""The three small modules that matching adds to a model."""

import torch
from torch import Tensor, nn

from .evidence import NUM_FEATURES, NUM_MARKS


class Matcher(nn.Module):
    """A linear model on the counts of a pair's findings: logits = bias + Σ log(1 + count) · weight[feature]."""

    def __init__(self, num_labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(NUM_FEATURES, num_labels))
        self.bias = nn.Parameter(torch.zeros(num_labels))

    def forward(self, match_evidence: Tensor) -> Tensor:
        """[batch, feature, 2] → [batch, label]"""
        features, counts = match_evidence.clamp(min=0).unbind(-1)  # padding becomes a count of zero
        return (counts.float().log1p()[..., None] * self.weight[features]).sum(dim=1) + self.bias


class Marks(nn.Module):
    """A vector for each kind of mark, to be added to the input embeddings of the wordpieces that have it."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(NUM_MARKS, hidden_size))

    def forward(self, match_marks: Tensor, length: int) -> Tensor:
        """[batch, mark, 2] → [batch, wordpiece, hidden]"""
        positions, marks = match_marks.unbind(-1)
        is_at = positions[:, None, :] == torch.arange(length, device=positions.device)[:, None]
        return is_at.to(self.weight.dtype) @ self.weight[marks.clamp(min=0)]


class Mix(nn.Module):
    """A weighted sum of the encoder's logits and the matcher's. Until it is fitted, it gives the encoder's."""

    encoder_weight: Tensor
    matcher_weight: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("encoder_weight", torch.ones(()))
        self.register_buffer("matcher_weight", torch.zeros(()))

    def set(self, encoder_weight: float, matcher_weight: float) -> None:
        self.encoder_weight.fill_(encoder_weight)
        self.matcher_weight.fill_(matcher_weight)

    def forward(self, encoder_logits: Tensor, matcher_logits: Tensor) -> Tensor:
        return self.encoder_weight * encoder_logits.float() + self.matcher_weight * matcher_logits
