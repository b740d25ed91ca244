"""Give a trained model other labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn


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
