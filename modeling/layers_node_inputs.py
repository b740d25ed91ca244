"""What a node starts from: the mean of its wordpieces, or of its concept's embeddings."""

import torch
from torch import Tensor, nn


def average_wordpieces(states: Tensor, graph_nodes: Tensor) -> Tensor:
    """Each node as the mean of its wordpieces, or zeros if it has none: [batch, node, hidden]."""
    positions = torch.arange(states.shape[1], device=states.device)
    return masked_mean(states, (graph_nodes[..., 0, None] <= positions) & (positions < graph_nodes[..., 1, None]))


def average_concepts(embeddings: nn.Embedding, graph_concepts: Tensor, num_nodes: int) -> Tensor:
    """Each node as the mean input embedding of its concept, or zeros if none is listed: [batch, node, hidden]."""
    owners, pieces = graph_concepts.unbind(-1)
    nodes = torch.arange(num_nodes, device=owners.device)
    return masked_mean(embeddings(pieces.clamp(min=0)), owners[:, None, :] == nodes[:, None])


def widened(embeddings: Tensor, hidden_size: int) -> Tensor:
    """With zeros, for an encoder such as ELECTRA, whose word embeddings are narrower than its states."""
    missing = hidden_size - embeddings.shape[-1]
    return nn.functional.pad(embeddings, (0, missing)) if missing else embeddings


def masked_mean(vectors: Tensor, members: Tensor) -> Tensor:
    """[batch, item, width], and which items each group has, [batch, group, item] → [batch, group, width]"""
    weights = members.to(vectors)
    return weights / weights.sum(-1, keepdim=True).clamp(min=1) @ vectors
