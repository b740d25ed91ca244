"""The relational graph convolution, computed relation by relation."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.nn import RGCNConv

_MAX_KEPT_BYTES = 2**28  # for one layer; DM at the paper's width needs half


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

    @property
    def edge_index(self) -> Tensor:
        """As PyG's layers take it: [2, edge]."""
        return torch.stack([self.sources, self.targets[self.groups]])


class GroupedRGCNConv(RGCNConv):
    """`Σ_r mean_j W_r h_j + W_0 h_i + b` (Schlichtkrull et al. 2018), with `RGCNConv`'s parameters and results.

    `RGCNConv` multiplies every node by every relation's matrix. This layer averages the messages of each
    (relation, target) first, and then does one product for each relation in use, over that relation's rows alone.
    """

    _kept: "_KeptMatrices | None" = None

    def forward(self, x: Tensor, edges: GroupedEdges) -> Tensor:
        """[node, in_channels] → [node, out_channels]"""
        sums = x.new_zeros(len(edges.targets), x.shape[1]).index_add(0, edges.groups, x.index_select(0, edges.sources))
        means = (sums / edges.sizes).split(edges.groups_per_relation)
        messages = torch.cat([rows @ matrix for rows, matrix in zip(means, self._matrices(edges), strict=True)])
        return torch.addmm(self.bias, x, self.root).index_add(0, edges.targets, messages)

    def _matrices(self, edges: GroupedEdges) -> Sequence[Tensor]:
        """One for each relation in use."""
        if not self._may_keep_matrices():
            self._kept = None
            return self._compose(edges.relations).unbind()
        if self._kept is None or not self._kept.is_fresh(self):
            self._kept = _KeptMatrices(self)
        return [self._kept.matrices[relation] for relation in edges.relations.tolist()]

    def _may_keep_matrices(self) -> bool:
        if self.comp is None or self.training or torch.is_grad_enabled() or self.weight.is_inference():
            return False
        fits = self.num_relations * self.weight[0].nbytes <= _MAX_KEPT_BYTES
        # Composing from bases is cheap on a GPU, and checking that kept matrices are fresh would make it wait.
        return fits and self.weight.is_cpu and not torch.is_autocast_enabled("cpu")

    def _compose(self, relations: Tensor) -> Tensor:
        if self.comp is None:
            return self.weight.index_select(0, relations)
        return (self.comp[relations] @ self.weight.flatten(1)).unflatten(1, self.weight.shape[1:])


class _KeptMatrices:
    """Every relation's matrix, for inference. All are composed at once, since composing any reads all the bases."""

    def __init__(self, layer: GroupedRGCNConv) -> None:
        self.matrices = layer._compose(torch.arange(layer.num_relations)).unbind()
        self.identity, self.sample = self._describe(layer)

    def is_fresh(self, layer: GroupedRGCNConv) -> bool:
        identity, sample = self._describe(layer)
        return identity == self.identity and sample.equal(self.sample)

    @staticmethod
    def _describe(layer: GroupedRGCNConv) -> tuple[object, Tensor]:
        # A fused optimiser, or a write through `.data`, changes the values and not their version.
        sample = torch.cat([layer.comp.flatten(), layer.weight.diagonal(dim1=1, dim2=2).flatten()])
        return (layer.weight.data_ptr(), layer.weight._version, layer.weight.dtype), sample
