"""The graph attention layer."""

from torch import Tensor
from torch_geometric.nn import GATConv

from .layers_rgcn import GroupedEdges


class GroupedGATConv(GATConv):
    """PyG's `GATConv` (Veličković et al. 2018), called as the relational layer is. It reads no edge labels."""

    def forward(self, x: Tensor, edges: GroupedEdges) -> Tensor:
        """[node, in_channels] → [node, out_channels]"""
        return super().forward(x, edges.edge_index)
