"""Run an encoder on chunks of similar length, so that little of its work is padding."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .encoder_batching import group_by_length

_MAX_CHUNK_PADDING = 0.15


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
    groups = group_by_length(lengths, max_padding=_MAX_CHUNK_PADDING)
    chunks = [
        encode(**{name: tensor[rows, : max(lengths[rows[0]], 1)] for name, tensor in inputs.items()}) for rows in groups
    ]
    states = torch.cat([functional.pad(chunk.states, (0, 0, 0, width - chunk.states.shape[1])) for chunk in chunks])
    order = torch.tensor([row for rows in groups for row in rows], device=states.device).argsort()
    logits = [chunk.logits for chunk in chunks if chunk.logits is not None]
    return Encoded(states.index_select(0, order), torch.cat(logits)[order] if logits else None)
