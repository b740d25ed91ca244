"""The three small modules that matching adds to a model."""

import torch
from torch import Tensor, nn

from .configuration_sift import SiftConfigBase
from .layers_heads import Head, HeadInputs
from .match_evidence import evidence_of


class Matcher(Head):
    """A linear model on the counts of a pair's findings: logits = bias + Σ log(1 + count) · weight[feature]."""

    attribute = "matcher"
    _is_fitted = False

    def __init__(self, config: SiftConfigBase) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(evidence_of(config).num_features, config.num_labels))
        self.bias = nn.Parameter(torch.zeros(config.num_labels))

    @property
    def is_fitted(self) -> bool:
        self._is_fitted = self._is_fitted or bool(self.weight.any())  # kept, since looking makes a GPU wait
        return self._is_fitted

    def set(self, weight: Tensor, bias: Tensor) -> None:
        self.load_state_dict({"weight": weight.float(), "bias": bias.float()})
        self._is_fitted = True

    def forward(self, features: HeadInputs) -> Tensor:
        ids, counts = features.match_evidence.clamp(min=0).unbind(-1)  # padding becomes a count of zero
        return (counts.float().log1p()[..., None] * self.weight[ids]).sum(dim=1) + self.bias


class Marks(nn.Module):
    """A vector for each kind of mark, to be added to the input embeddings of the wordpieces that have it."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(count, width))

    def forward(self, match_marks: Tensor, length: int) -> Tensor:
        """[batch, mark, 2] → [batch, wordpiece, width]"""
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
