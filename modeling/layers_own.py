"""A user's PyG layer among the graph layers."""

import inspect

import torch
from torch import Tensor, nn

from .layers_rgcn import GroupedEdges


class OwnLayer(nn.Module):
    """Takes a batch's edges as our layers do, and hands them on as PyG's take them."""

    def __init__(self, layer: nn.Module, width: int, num_relations: int) -> None:
        super().__init__()
        self.layer, self.width, self.num_relations = layer, width, num_relations
        self.takes_relations = "edge_type" in inspect.signature(layer.forward).parameters

    def forward(self, x: Tensor, edges: GroupedEdges) -> Tensor:
        """[node, width] → [node, width]"""
        if not self.takes_relations:
            return self.layer(x, edges.edge_index)
        counts = torch.tensor(edges.groups_per_relation, device=x.device)
        return self.layer(x, edges.edge_index, edge_type=edges.relations.repeat_interleave(counts)[edges.groups])
