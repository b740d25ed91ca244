"""The layers between the pooled vectors and the logits."""

import torch
from torch import Tensor, nn

from .configuration_sift import SemanticGraphConfig


class FusionHead(nn.Module):
    """Classifies one vector for each text, together with the first token's state if the model reads that here."""

    def __init__(self, config: SemanticGraphConfig) -> None:
        super().__init__()
        width = config.num_texts * config.graph_dim + config.fuses_first_token * config.hidden_size
        self.dense = nn.Linear(config.hidden_size, config.hidden_size) if config.fuses_first_token else None
        self.dropout = nn.Dropout(config.hidden_dropout_prob)
        self.norm = nn.LayerNorm(width)
        self.out_proj = nn.Linear(width, config.num_labels)

    def forward(self, first_token: Tensor, pooled: Tensor) -> Tensor:
        """[batch, hidden], [batch, text, graph_dim] → [batch, label]"""
        features = pooled.flatten(1)
        if self.dense is not None:
            features = torch.cat([self.dropout(self.dense(first_token).tanh()), features], dim=-1)
        return self.out_proj(self.norm(features))
