"""Attention between the two graphs of a pair."""

import torch
from torch import Tensor, nn

from .biaffine import Biaffine


class PairAttention(nn.Module):
    """`ReLU(W [h; h̃; h − h̃; h ⊙ h̃])`, where `h̃` is a node's biaffine attention over the other graph's nodes.

    Both graphs use the same weights (Wu, Peng and Smith 2021, appendix A). With `shares_scores`, as in the authors'
    code, two nodes have one score, with the first graph's node on the left, whichever of them attends.
    """

    def __init__(self, width: int, shares_scores: bool) -> None:
        super().__init__()
        self.shares_scores = shares_scores
        self.scorer = Biaffine(width)
        self.compare = nn.Linear(4 * width, width)

    def forward(self, states: Tensor, sides: Tensor, real: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        """Takes [batch, node, width], each node's graph (0, 1, or -1 for padding), and the real nodes' indices.

        Returns the new states, [real node, width], and the attention, [batch, node, node].
        """
        opposite = sides[:, :, None] + sides[:, None, :] == 1
        scores = self.scorer.all_pairs(states, states)
        if self.shares_scores:
            scores = torch.where(sides[:, :, None] == 0, scores, scores.mT)
        attention = scores.masked_fill(~opposite, torch.finfo(scores.dtype).min).softmax(dim=-1) * opposite
        own, other = states[real], (attention @ states)[real]
        return self.compare(torch.cat([own, other, own - other, own * other], dim=-1)).relu(), attention
