"""The graph step on padded tensors alone, since an exported model has no loop over the relations that a batch uses."""

from typing import Any

import torch
from torch import Tensor, nn

from ..modeling.layers_graph_encoder import EncodedGraphs


class DenseGraphEncoder(nn.Module):
    """Computes what a `GraphEncoder` does, with its weights."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, node_inputs: Tensor, sides: Tensor, graph_edges: Tensor, *_: Any) -> EncodedGraphs:
        encoder = self.encoder
        edges = _Edges(graph_edges, sides.shape[1], encoder.num_relations, encoder.reads_relations)
        states = edges.through(encoder.layers, encoder.node_projection(node_inputs).relu())
        if encoder.attends:
            attended = encoder.pair_attention.attention(states, sides) @ states
            composed = edges.through(encoder.composition_layers, encoder.pair_attention.combine(states, attended))
            has_both = ((sides == 0).sum(dim=1) > 0) & ((sides == 1).sum(dim=1) > 0)
            states = torch.where(has_both[:, None, None], composed, states)
        return EncodedGraphs(encoder.pool(states, sides), states, None)


class _Edges:
    """A batch's edges with their inverses."""

    def __init__(self, graph_edges: Tensor, num_nodes: int, num_relations: int, reads_relations: bool) -> None:
        heads, dependents, relations = graph_edges.unbind(-1)  # [batch, edge]
        sources, targets = torch.cat([heads, dependents], dim=1), torch.cat([dependents, heads], dim=1)
        self.relations = torch.cat([relations, relations + num_relations], dim=1).clamp(min=0) * int(reads_relations)
        nodes = torch.arange(num_nodes)
        self.leave = (sources[:, :, None] == nodes).float()  # [batch, edge, node]; padding's -1 is no node
        self.enter = (nodes[:, None] == targets[:, None, :]).float()  # [batch, node, edge]
        groups = self.relations * (num_nodes + 1) + targets
        self.shares = 1 / (groups[:, :, None] == groups[:, None, :]).float().sum(dim=2, keepdim=True)

    def through(self, layers: Any, states: Tensor) -> Tensor:
        for layer in layers:
            states = self._convolve(layer, states).relu()
        return states

    def _convolve(self, layer: Any, states: Tensor) -> Tensor:
        """With `W_r = Σ_b a_rb V_b`, a node's messages are summed for each basis first, and multiplied once."""
        coefficients = torch.eye(layer.num_relations) if layer.comp is None else layer.comp
        weights = (coefficients[self.relations] * self.shares).mT  # [batch, basis, edge]
        sums = (self.enter[:, :, None] * weights[:, None]) @ (self.leave @ states)[
            :, None
        ]  # [batch, node, basis, width]
        return sums.flatten(2) @ layer.weight.flatten(0, 1) + states @ layer.root + layer.bias
