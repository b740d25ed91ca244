"""Group sequences of similar length, so that little of an encoder's work is padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from transformers import RobertaModel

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


def encode_in_chunks(encoder: RobertaModel, input_ids: Tensor, embeddings: Tensor, attention_mask: Tensor) -> Tensor:
    """The last hidden states of the real tokens, as one call on the whole batch would give them."""
    width = input_ids.shape[1]
    lengths = ((attention_mask != 0) * torch.arange(1, width + 1, device=input_ids.device)).amax(dim=1).tolist()
    groups = group_by_length(lengths, max_padding=MAX_CHUNK_PADDING)
    # The chunks share `embeddings`, since each lookup would make a gradient as large as the whole table.
    inputs = {
        "inputs_embeds": embeddings,
        "position_ids": encoder.embeddings.create_position_ids_from_input_ids(input_ids, encoder.config.pad_token_id),
        "attention_mask": attention_mask,
    }
    chunks = []
    for rows in groups:
        length = max(lengths[rows[0]], 1)
        states = encoder(**{name: tensor[rows, :length] for name, tensor in inputs.items()}).last_hidden_state
        chunks.append(functional.pad(states, (0, 0, 0, width - length)))
    order = torch.tensor([row for rows in groups for row in rows], device=input_ids.device)
    return torch.cat(chunks).index_select(0, order.argsort())
