"""Group sequences of similar length, so that little of an encoder's work is padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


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
