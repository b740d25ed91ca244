"""Run RoBERTa's layers on a batch's real tokens alone, laid end to end.

A CPU spends nothing on padding then, and multiplies each weight matrix once a step, by as many rows as there are.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def can_pack(roberta: Any, attention_mask: Tensor) -> bool:
    """Packing calls each layer's parts and not the layer, so whatever wraps or watches a layer rules it out."""
    real = attention_mask != 0
    is_padded_at_end = bool(real[:, 0].all() and (real[:, 1:] <= real[:, :-1]).all())
    passed_over = [roberta, roberta.encoder]
    for layer in roberta.encoder.layer:
        passed_over += [layer, layer.attention, layer.attention.self]
    return is_padded_at_end and not roberta.is_activation_checkpointing and not any(map(_is_watched, passed_over))


def _is_watched(module: nn.Module) -> bool:
    is_wrapped = "forward" in vars(module)  # as by Accelerate's offloading
    return bool(is_wrapped or module._forward_hooks or module._forward_pre_hooks or module._backward_hooks)


def encode_packed(roberta: Any, inputs: Mapping[str, Tensor]) -> Tensor:
    """The last states, with zeros for padding: [batch, wordpiece, hidden]."""
    real = inputs["attention_mask"] != 0
    lengths = real.sum(dim=1).tolist()
    embedded = roberta.embeddings(**{name: value for name, value in inputs.items() if name != "attention_mask"})
    states = embedded[real]  # [token, hidden]
    for layer in roberta.encoder.layer:
        attended = layer.attention.output(_attend(layer.attention.self, states, lengths), states)
        states = layer.output(layer.intermediate(attended), attended)
    return states.new_zeros(embedded.shape).index_put((real,), states)


def _attend(attention: Any, states: Tensor, lengths: list[int]) -> Tensor:
    """Each example's tokens attend to its own, so there is no mask."""
    queries, keys, values = (
        projection(states).unflatten(1, (attention.num_attention_heads, -1)).split(lengths)
        for projection in (attention.query, attention.key, attention.value)
    )
    dropout = attention.dropout.p if attention.training else 0.0
    contexts = []
    for example in zip(queries, keys, values, strict=True):
        query, key, value = (part.transpose(0, 1)[None] for part in example)  # [1, head, token, width]
        context = functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
        contexts.append(context[0].transpose(0, 1))
    return torch.cat(contexts).flatten(1)
