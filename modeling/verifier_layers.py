"""What a verifier adds to its encoder's own classifier."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .verifier_marks import NO_WORD_LOGIT, Mark


class WordHead(nn.Module):
    """The log-odds that each wordpiece is unsupported. The highest counts towards the claim's first label."""

    scale: Tensor
    shift: Tensor

    def __init__(self, width: int, num_labels: int) -> None:
        super().__init__()
        self.scorer = nn.Linear(width, 1)
        # Fitted on held-out rows, after the gradient steps.
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("shift", torch.zeros(num_labels))

    def forward(self, states: Tensor, claim_logits: Tensor, match_marks: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, label] and [batch, wordpiece]"""
        positions, marks = match_marks.unbind(-1)
        is_at = positions[:, None, :] == torch.arange(states.shape[1], device=states.device)[:, None]
        is_claim = (is_at & (marks == int(Mark.CLAIM))[:, None, :]).any(dim=-1)
        word_logits = self.scorer(states)[..., 0].masked_fill(~is_claim, NO_WORD_LOGIT)
        highest = functional.pad(word_logits.amax(dim=1, keepdim=True), (0, claim_logits.shape[1] - 1))
        return self.scale * (claim_logits + highest) + self.shift, word_logits

    def recalibrate(self, scale: float, shift: Tensor) -> None:
        """From here on it gives `scale * logits + shift`."""
        self.scale.mul_(scale)
        self.shift.mul_(scale).add_(shift.to(self.shift))


def word_loss(word_logits: Tensor, word_targets: Tensor) -> Tensor:
    """The mean over the wordpieces that have a target."""
    positions, targets = word_targets.unbind(-1)
    logits, is_known = word_logits.float().gather(1, positions.clamp(min=0)), positions >= 0
    losses = functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0).float(), reduction="none")
    return (losses * is_known).sum() / is_known.sum().clamp(min=1)
