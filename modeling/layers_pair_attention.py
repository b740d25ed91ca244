"""Attention between the two graphs of a pair."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from .errors import InputError
from .layers_biaffine import Biaffine

MAX_PAIR_NODES = 20_000  # the time still grows with the product of the two graphs' sizes
_MAX_SCORES = 2**22  # at once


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

    def forward(
        self, states: Tensor, sides: Tensor, real: tuple[Tensor, ...], needs_attention: bool = True
    ) -> tuple[Tensor, Tensor | None]:
        """Takes [batch, node, width], each node's graph (0, 1, or -1 for padding), and the real nodes' indices.

        Returns the new states, [real node, width], and the attention, [batch, node, node], if that is needed or small.
        """
        check_pair_size(sides.shape[1])
        attention = None
        if needs_attention or sides.numel() * sides.shape[1] <= _MAX_SCORES:
            attention = self.attention(states, sides)
            attended = attention @ states
        else:
            attended = torch.stack(list(map(self._attend_in_blocks, states, sides)))
        return self.combine(states[real], attended[real]), attention

    def combine(self, own: Tensor, other: Tensor) -> Tensor:
        return self.compare(torch.cat([own, other, own - other, own * other], dim=-1)).relu()

    def attention(self, states: Tensor, sides: Tensor) -> Tensor:
        opposite = sides[:, :, None] + sides[:, None, :] == 1
        scores = self.scorer.all_pairs(states, states)
        if self.shares_scores:
            scores = torch.where(sides[:, :, None] == 0, scores, scores.mT)
        return scores.masked_fill(~opposite, torch.finfo(scores.dtype).min).softmax(dim=-1) * opposite

    def _attend_in_blocks(self, states: Tensor, sides: Tensor) -> Tensor:
        """One example's `h̃`, in memory that grows with its nodes: the backward pass computes the scores again."""
        attended = torch.zeros_like(states)
        for side in (0, 1):
            others = states[sides == 1 - side]
            for nodes in (sides == side).nonzero()[:, 0].split(_MAX_SCORES // max(len(others), 1)):
                block = checkpoint(self._attend, states[nodes], others, side, use_reentrant=False)
                attended[nodes] = block.to(attended.dtype)
        return attended

    def _attend(self, nodes: Tensor, others: Tensor, side: int) -> Tensor:
        is_flipped = self.shares_scores and side == 1
        scores = self.scorer.all_pairs(others, nodes).mT if is_flipped else self.scorer.all_pairs(nodes, others)
        return scores.softmax(dim=-1) @ others


def check_pair_size(nodes: int) -> None:
    if nodes > MAX_PAIR_NODES:
        raise InputError(
            f"a pair's graphs have {nodes:,} nodes, and pair attention takes {MAX_PAIR_NODES:,}: "
            "shorten the texts, or give --pair_attention false"
        )
