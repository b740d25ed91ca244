"""From the nodes' inputs to one vector for each graph."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv

from .configuration_sift import SiftConfigBase
from .layers_pair_attention import PairAttention
from .layers_rgcn import GroupedEdges, GroupedRGCNConv


class EncodedGraphs(NamedTuple):
    pooled: Tensor  # [batch, text, graph_dim]
    node_states: Tensor  # [batch, node, graph_dim]
    pair_attention: Tensor | None  # [batch, node, node]


MakeLayer = Callable[[int, int], nn.Module | None]  # of the width and the number of relations; `None` for ours


class GraphLayers(nn.ModuleList):
    def __init__(self, config: SiftConfigBase, num_layers: int, make_own: MakeLayer) -> None:
        super().__init__(_make_layer(config, make_own) for _ in range(num_layers))
        self.dropout, self.drops_last = config.graph_dropout, config.dropout_after_last_layer

    def forward(self, states: Tensor, edges: GroupedEdges) -> Tensor:
        for depth, layer in enumerate(self, start=1):
            drops = self.training and (self.drops_last or depth < len(self))
            states = functional.dropout(layer(states, edges).relu(), self.dropout, drops)
        return states


def _make_layer(config: SiftConfigBase, make_own: MakeLayer) -> nn.Module:
    width, all_relations = config.graph_dim, 2 * (len(config.relations) + 1)
    if (own := make_own(width, all_relations)) is not None:
        return OwnLayer(own, width, all_relations)
    if config.graph_layer == "gat":
        return GroupedGATConv(width, width)
    # The paper's GCN is the relational layer with one relation, not PyG's `GCNConv`.
    relations = 1 if config.graph_layer == "gcn" else all_relations
    return GroupedRGCNConv(width, width, relations, config.num_bases if relations > config.num_bases else None)


class GraphEncoder(nn.Module):
    """The graph layers, the pair attention and the pooling. A batch goes through as one graph of many components."""

    def __init__(self, config: SiftConfigBase, make_own_layer: MakeLayer) -> None:
        super().__init__()
        self.num_graphs = config.num_texts
        self.num_relations = len(config.relations) + 1  # and as many inverses
        self.reads_relations = config.graph_layer == "rgcn"
        self.node_projection = nn.Linear(config.hidden_size, config.graph_dim)
        self.layers = GraphLayers(config, config.num_graph_layers, make_own_layer)
        self.attends = config.sentence_pair and config.pair_attention
        if self.attends:
            self.pair_attention = PairAttention(config.graph_dim, shares_scores=config.shared_pair_scores)
            self.composition_layers = GraphLayers(config, config.num_composition_layers, make_own_layer)
        self.output_projection = nn.Linear(config.graph_dim, config.graph_dim)
        self.dropout = nn.Dropout(config.final_dropout)

    def forward(
        self, node_inputs: Tensor, sides: Tensor, graph_edges: Tensor, needs_attention: bool = True
    ) -> EncodedGraphs:
        """Takes [batch, node, hidden], each node's graph (0, 1, or -1 for padding), and [batch, edge, 3]."""
        real = (sides >= 0).nonzero(as_tuple=True)
        edges = GroupedEdges.from_edges(*self.list_edges(graph_edges, sides), sides.numel())
        states = self.layers(self.node_projection(node_inputs[real]).relu(), edges)  # [real node, graph_dim]
        padded, attention = _padded(states, real, sides), None
        if self.attends:
            compared, attention = self.pair_attention(padded, sides, real, needs_attention)
            has_both = (sides == 0).any(dim=1) & (sides == 1).any(dim=1)
            composed = self.composition_layers(compared, edges)
            padded = _padded(torch.where(has_both[real[0], None], composed, states), real, sides)
        return EncodedGraphs(self.pool(padded, sides), padded, attention)

    def pool(self, padded: Tensor, sides: Tensor) -> Tensor:
        # States follow a ReLU, so the zeros of padding never win the maximum, and an empty graph pools to zero.
        pooled = torch.stack([(padded * (sides == side)[..., None]).amax(dim=1) for side in range(self.num_graphs)], 1)
        return self.dropout(self.output_projection(pooled).relu())

    def list_edges(self, graph_edges: Tensor, sides: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Sources, targets and relations, with the nodes numbered through the batch and each edge's inverse added."""
        node_counts = (sides >= 0).sum(dim=1)
        rows, columns = (graph_edges[..., 2] >= 0).nonzero(as_tuple=True)
        sources, targets, relations = graph_edges[rows, columns].unbind(-1)
        first_node = (node_counts.cumsum(0) - node_counts)[rows]
        return (
            torch.cat([sources + first_node, targets + first_node]),
            torch.cat([targets + first_node, sources + first_node]),
            torch.cat([relations, relations + self.num_relations]) * self.reads_relations,
        )


def _padded(states: Tensor, real: tuple[Tensor, ...], sides: Tensor) -> Tensor:
    return states.new_zeros(*sides.shape, states.shape[-1]).index_put(real, states)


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


class GroupedGATConv(GATConv):
    """PyG's `GATConv` (Veličković et al. 2018), called as the relational layer is. It reads no edge labels."""

    def forward(self, x: Tensor, edges: GroupedEdges) -> Tensor:
        """[node, in_channels] → [node, out_channels]"""
        return super().forward(x, edges.edge_index)
