"""The heads. Each is built from the config, and takes `HeadInputs` to logits, [batch, label]."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from .configuration_sift import SiftConfigBase


class HeadInputs(NamedTuple):
    """All that a head may read. What the model does not compute is `None`."""

    first_token: Any = None  # [batch, hidden]
    text_vectors: Any = None  # [batch, text, graph_dim]: the pooled graphs, or the parser's pooled states
    match_evidence: Any = None  # [batch, feature, 2]
    judge_features: Any = None  # [batch, feature]: what the judge's encoders give


class Head(nn.Module):
    attribute: ClassVar[str]  # its name in `VARIANTS`, in the model, and so in checkpoints
    out_proj: nn.Linear  # its last layer, which starts at zero beside a classifier's own head


class PlainHead(Head):
    """RoBERTa's own, with the same weights under the same names."""

    attribute = "classifier"

    def __init__(self, config: SiftConfigBase) -> None:
        super().__init__()
        self.dense = nn.Linear(config.hidden_size, config.hidden_size)
        self.out_proj = nn.Linear(config.hidden_size, config.num_labels)
        own_rate = getattr(config.encoder_settings, "classifier_dropout", None)
        self.dropout = nn.Dropout(config.head_dropout if own_rate is None else own_rate)
        self.drops_input = config.light_head_norm or not config.variant_spec.training_head

    def forward(self, features: HeadInputs) -> Tensor:
        first_token = self.dropout(features.first_token) if self.drops_input else features.first_token
        return self.out_proj(self.dropout(self.dense(first_token).tanh()))


class FusionHead(Head):
    """Classifies one vector for each text, together with the first token's state if the model reads that here."""

    attribute = "fusion_head"

    def __init__(self, config: SiftConfigBase) -> None:
        super().__init__()
        width = config.num_texts * config.graph_dim
        self.dense = None
        if config.fuses_first_token:
            self.dense = nn.Linear(config.hidden_size, config.hidden_size)
            width += config.hidden_size
        self.dropout = nn.Dropout(config.head_dropout)
        has_norm = config.light_head_norm or not config.variant_spec.training_head
        self.norm = nn.LayerNorm(width) if has_norm else nn.Identity()
        self.out_proj = nn.Linear(width, config.num_labels)

    def forward(self, features: HeadInputs) -> Tensor:
        vectors = features.text_vectors.flatten(1)
        if self.dense is not None:
            vectors = torch.cat([self.dropout(self.dense(features.first_token).tanh()), vectors], dim=-1)
        return self.out_proj(self.norm(vectors))


@torch.no_grad()
def replace_outputs(model: Any, kept: Sequence[int | None]) -> None:
    """`kept` has, for each new label, the old output that it goes on from, or `None` for a new one."""
    deviation = 0.0 if model.config.is_judge else getattr(model.config.encoder_settings, "initializer_range", 0.02)
    for layer in _output_layers(model):
        layer.weight, layer.out_features = nn.Parameter(_rows(layer.weight, kept, deviation)), len(kept)
        if layer.bias is not None:
            layer.bias = nn.Parameter(_rows(layer.bias, kept, 0.0))
    if model.config.has_matcher:
        matcher = model.matcher
        matcher.weight = nn.Parameter(_rows(matcher.weight.T, kept, 0.0).T.contiguous(), matcher.weight.requires_grad)
        matcher.bias = nn.Parameter(_rows(matcher.bias, kept, 0.0), matcher.bias.requires_grad)


def _output_layers(model: Any) -> Iterator[nn.Linear]:
    yield from (head.out_proj for head in model.children() if hasattr(head, "out_proj"))
    if model.config.has_stock_head:  # each architecture has its own name for it
        yield [module for module in model.backbone.modules() if isinstance(module, nn.Linear)][-1]


def _rows(old: Tensor, kept: Sequence[int | None], deviation: float) -> Tensor:
    return torch.stack([torch.randn_like(old[0]) * deviation if row is None else old[row] for row in kept])
