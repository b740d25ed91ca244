"""Group sequences of similar length, so that little of an encoder's work is padding."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

Item = TypeVar("Item")
MAX_CHUNK_PADDING = 0.15


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def group_by_length(lengths: Sequence[int], max_tokens: int | None = None, max_padding: float = 1.0) -> list[list[int]]:
    """Partition the indices of `lengths`, longest first.

    Padded to its longest member, a group of several holds at most `max_tokens` tokens, of which at most the share
    `max_padding` is padding.
    """
    groups: list[list[int]] = []
    real_tokens = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        real_tokens += lengths[index]
        if groups:
            padded = lengths[groups[-1][0]] * (len(groups[-1]) + 1)
            if (max_tokens is None or padded <= max_tokens) and padded - real_tokens <= max_padding * padded:
                groups[-1].append(index)
                continue
        groups.append([index])
        real_tokens = lengths[index]
    return groups


class Encoded(NamedTuple):
    """What an encoder gives."""

    states: Any  # [batch, wordpiece, hidden]
    logits: Tensor | None = None  # if it is held with its architecture's own head
    hidden_states: Any = None
    attentions: Any = None


def encode_in_chunks(encode: Callable[..., Encoded], inputs: Mapping[str, Tensor]) -> Encoded:
    """The real tokens' last states, and the logits, as one call on the whole batch would give them."""
    mask = inputs["attention_mask"]
    width = mask.shape[1]
    lengths = ((mask != 0) * torch.arange(1, width + 1, device=mask.device)).amax(dim=1).tolist()
    groups = group_by_length(lengths, max_padding=MAX_CHUNK_PADDING)
    chunks = [
        encode(**{name: tensor[rows, : max(lengths[rows[0]], 1)] for name, tensor in inputs.items()}) for rows in groups
    ]
    states = torch.cat([functional.pad(chunk.states, (0, 0, 0, width - chunk.states.shape[1])) for chunk in chunks])
    order = torch.tensor([row for rows in groups for row in rows], device=states.device).argsort()
    logits = [chunk.logits for chunk in chunks if chunk.logits is not None]
    return Encoded(states.index_select(0, order), torch.cat(logits)[order] if logits else None)
