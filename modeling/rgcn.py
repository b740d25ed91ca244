"""The relational graph convolution, computed relation by relation."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.nn import RGCNConv


@dataclass
class GroupedEdges:
    """A batch's edges, sorted into groups that share a relation and a target. Built once and used by every layer."""

    sources: Tensor  # [edge]
    groups: Tensor  # [edge], the group of each
    targets: Tensor  # [group]
    sizes: Tensor  # [group, 1], in edges
    relations: Tensor  # those in use, ascending
    groups_per_relation: list[int]

    @classmethod
    def from_edges(cls, sources: Tensor, targets: Tensor, relations: Tensor, num_nodes: int) -> "GroupedEdges":
        stride = max(num_nodes, 1)
        keys, groups, sizes = (relations * stride + targets).unique(return_inverse=True, return_counts=True)
        used, counts = (keys // stride).unique_consecutive(return_counts=True)
        if len(used) == 0:  # one empty product still gives every weight a gradient, which DDP waits for
            used, counts = used.new_zeros(1), counts.new_zeros(1)
        return cls(sources, groups, keys % stride, sizes[:, None], used, counts.tolist())


class GroupedRGCNConv(RGCNConv):
    """`Σ_r mean_j W_r h_j + W_0 h_i + b` (Schlichtkrull et al. 2018), with `RGCNConv`'s parameters and results.

    `RGCNConv` multiplies every node by every relation's matrix. This layer averages the messages of each
    (relation, target) first, and then does one product for each relation in use, over that relation's rows alone.
    """

    def forward(self, x: Tensor, edges: GroupedEdges) -> Tensor:
        """[node, in_channels] → [node, out_channels]"""
        sums = x.new_zeros(len(edges.targets), x.shape[1]).index_add(0, edges.groups, x.index_select(0, edges.sources))
        means = (sums / edges.sizes).split(edges.groups_per_relation)
        if self.comp is None:
            matrices = self.weight.index_select(0, edges.relations)
        else:
            matrices = (self.comp[edges.relations] @ self.weight.flatten(1)).unflatten(1, self.weight.shape[1:])
        messages = torch.cat([rows @ matrix for rows, matrix in zip(means, matrices.unbind(), strict=True)])
        return torch.addmm(self.bias, x, self.root).index_add(0, edges.targets, messages)
