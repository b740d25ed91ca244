"""Run RoBERTa's or BERT's layers on a batch's real tokens alone, laid end to end.

A CPU spends nothing on padding then, and multiplies each weight matrix once a step, by as many rows as there are.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertModel, PreTrainedModel, RobertaModel

from .cpu_kernels import usual_rows

_PART_TOKENS = 512


def can_pack(encoder: PreTrainedModel, attention_mask: Tensor) -> bool:
    """Packing calls each layer's parts and not the layer, so whatever wraps or watches a layer rules it out."""
    if type(encoder) not in (RobertaModel, BertModel) or encoder.config.is_decoder:
        return False
    real = attention_mask != 0
    is_padded_at_end = bool(real[:, 0].all() and (real[:, 1:] <= real[:, :-1]).all())
    passed_over = [encoder, encoder.encoder]
    for layer in encoder.encoder.layer:
        passed_over += [layer, layer.attention, layer.attention.self]
    return is_padded_at_end and not recomputes(encoder) and not any(map(_is_watched, passed_over))


def recomputes(encoder: PreTrainedModel) -> bool:
    """Whether it checkpoints its activations. Asking walks every module, which a single pair would feel."""
    return encoder.training and encoder.is_activation_checkpointing


def _is_watched(module: nn.Module) -> bool:
    is_wrapped = "forward" in vars(module)  # as by Accelerate's offloading
    return bool(is_wrapped or module._forward_hooks or module._forward_pre_hooks or module._backward_hooks)


def encode_packed(encoder: PreTrainedModel, inputs: Mapping[str, Tensor]) -> Tensor:
    """The last states, with zeros for padding: [batch, wordpiece, hidden]."""
    real = inputs["attention_mask"] != 0
    lengths, order = real.sum(dim=1).sort(stable=True)
    places = torch.arange(real.numel(), device=real.device).view_as(real)[order][real[order]]
    embedded = encoder.embeddings(**{name: value for name, value in inputs.items() if name != "attention_mask"})
    tokens = embedded.flatten(0, 1).index_select(0, places)  # [token, hidden], the shortest example first
    parts = [lengths.tolist()] if torch.is_grad_enabled() or not real.is_cpu else _in_parts(lengths.tolist())
    split = tokens.split([sum(part) for part in parts])
    states = torch.cat([_run_layers(encoder.encoder.layer, *part) for part in zip(split, parts, strict=True)])
    return states.new_zeros(real.numel(), states.shape[1]).index_copy_(0, places, states).view_as(embedded)


def _in_parts(lengths: list[int]) -> list[list[int]]:
    """Small parts stay in the cache, and the allocator reuses their memory. It would fetch large ones page by page."""
    parts: list[list[int]] = [[]]
    for length in lengths:
        if parts[-1] and sum(parts[-1]) + length > _PART_TOKENS:
            parts.append([])
        parts[-1].append(length)
    return parts


def _run_layers(layers: Any, tokens: Tensor, lengths: list[int]) -> Tensor:
    runs = list(Counter(lengths).items())
    if filler := usual_rows(len(tokens)) - len(tokens):  # as one more example, so that no product need be padded
        runs.append((filler, 1))
    states = functional.pad(tokens, (0, 0, 0, filler))
    for layer in layers:
        attended = layer.attention.output(_attend(layer.attention.self, states, runs), states)
        states = layer.output(layer.intermediate(attended), attended)
    return states[: len(tokens)]


def _attend(attention: Any, states: Tensor, runs: list[tuple[int, int]]) -> Tensor:
    """`runs` has each length and its number of examples. Those of one length go together, so there is no mask."""
    sizes = [length * count for length, count in runs]
    projected = [projection(states) for projection in (attention.query, attention.key, attention.value)]
    dropout = attention.dropout.p if attention.training else 0.0
    contexts = []
    for (length, count), *parts in zip(runs, *(part.split(sizes) for part in projected), strict=True):
        shape = (count, length, attention.num_attention_heads, -1)
        query, key, value = (part.view(shape).transpose(1, 2) for part in parts)
        # On a CPU, PyTorch's fused kernel has no dropout, and its backward pass is slow in bfloat16.
        if dropout or query.requires_grad:
            weights = (query @ key.mT).mul_(attention.scaling).softmax(dim=-1)
            context = functional.dropout(weights, dropout) @ value
        else:
            context = functional.scaled_dot_product_attention(query, key, value)
        contexts.append(context.transpose(1, 2).reshape(length * count, -1))
    return torch.cat(contexts)
