"""From wordpiece states to one vector for each graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_sift import SemanticGraphConfig
from .pair_attention import PairAttention
from .rgcn import GroupedEdges, GroupedRGCNConv


def average_wordpieces(states: Tensor, graph_nodes: Tensor) -> Tensor:
    """Each node as the mean of its wordpieces, or zeros if it has none: [batch, node, hidden]."""
    positions = torch.arange(states.shape[1], device=states.device)
    inside = ((graph_nodes[..., 0, None] <= positions) & (positions < graph_nodes[..., 1, None])).to(states.dtype)
    return inside @ states / inside.sum(-1, keepdim=True).clamp(min=1)


def average_concepts(embeddings: nn.Embedding, graph_concepts: Tensor, num_nodes: int) -> Tensor:
    """Each node as the mean input embedding of its concept, or zeros if none is listed: [batch, node, hidden]."""
    owners, pieces = graph_concepts.unbind(-1)
    vectors = embeddings(pieces.clamp(min=0))
    owned = (owners[:, None, :] == torch.arange(num_nodes, device=owners.device)[:, None]).to(vectors.dtype)
    return owned @ vectors / owned.sum(-1, keepdim=True).clamp(min=1)


class GraphLayers(nn.ModuleList):
    def __init__(self, config: SemanticGraphConfig, num_layers: int, num_relations: int) -> None:
        width, bases = config.graph_dim, config.num_bases if num_relations > config.num_bases else None
        super().__init__(GroupedRGCNConv(width, width, num_relations, bases) for _ in range(num_layers))
        self.dropout = config.graph_dropout

    def forward(self, states: Tensor, edges: GroupedEdges) -> Tensor:
        for depth, layer in enumerate(self):
            states = layer(functional.dropout(states, self.dropout, self.training and depth > 0), edges).relu()
        return states


class GraphEncoder(nn.Module):
    """The graph layers, the pair attention and the pooling. A batch goes through as one graph of many components."""

    def __init__(self, config: SemanticGraphConfig) -> None:
        super().__init__()
        self.num_graphs = 2 if config.sentence_pair else 1
        self.num_relations = len(config.relations) + 1  # and as many inverses
        self.node_projection = nn.Linear(config.hidden_size, config.graph_dim)
        self.layers = GraphLayers(config, config.num_graph_layers, 2 * self.num_relations)
        if config.sentence_pair:
            self.pair_attention = PairAttention(config.graph_dim)
            self.composition_layers = GraphLayers(config, config.num_composition_layers, 2 * self.num_relations)
        self.output_projection = nn.Linear(config.graph_dim, config.graph_dim)
        self.dropout = nn.Dropout(config.final_dropout)
        self.output_dim = self.num_graphs * config.graph_dim

    def forward(self, node_inputs: Tensor, sides: Tensor, graph_edges: Tensor) -> Tensor:
        """[batch, node, hidden], each node's graph (0, 1, or -1 for padding), [batch, edge, 3] → [batch, output_dim]"""
        real = sides >= 0
        edges = self._group_edges(graph_edges, real)
        states = self.layers(self.node_projection(node_inputs[real]).relu(), edges)  # [real node, graph_dim]
        if self.num_graphs == 2:
            composed = self.composition_layers(self.pair_attention(_padded(states, real), sides), edges)
            has_both = (sides == 0).any(dim=1, keepdim=True) & (sides == 1).any(dim=1, keepdim=True)
            states = torch.where(has_both.expand_as(real)[real][:, None], composed, states)
        # States follow a ReLU, so the zeros of padding never win the maximum, and an empty graph pools to zero.
        padded = _padded(states, real)
        pooled = torch.stack([(padded * (sides == side)[..., None]).amax(dim=1) for side in range(self.num_graphs)], 1)
        return self.dropout(self.output_projection(pooled).relu()).flatten(1)

    def _group_edges(self, graph_edges: Tensor, real: Tensor) -> GroupedEdges:
        """Number the nodes through the batch, and add each edge's inverse."""
        node_counts = real.sum(dim=1)
        rows, columns = (graph_edges[..., 2] >= 0).nonzero(as_tuple=True)
        sources, targets, relations = graph_edges[rows, columns].unbind(-1)
        first_node = (node_counts.cumsum(0) - node_counts)[rows]
        return GroupedEdges.from_edges(
            torch.cat([sources + first_node, targets + first_node]),
            torch.cat([targets + first_node, sources + first_node]),
            torch.cat([relations, relations + self.num_relations]),
            real.numel(),
        )


def _padded(states: Tensor, real: Tensor) -> Tensor:
    return states.new_zeros(*real.shape, states.shape[-1]).index_put((real,), states)
