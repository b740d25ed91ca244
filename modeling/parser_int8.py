"""Store weights in a quarter of the space: each matrix as int8, with one scale a row."""

from collections.abc import Mapping

import torch
from torch import Tensor

SCALE = ".int8_scale"  # after a matrix's name


def shrink(weights: Mapping[str, Tensor], lossless: bool = False) -> dict[str, Tensor]:
    """With `lossless`, only the matrices that `expand` gives back bit for bit: those that were stored so before."""
    stored = dict(weights)
    for name, matrix in weights.items():
        if matrix.dim() > 1 and matrix.is_floating_point() and not matrix.is_meta:
            matrix = matrix.cpu()  # a GPU divides with other roundings
            scale = matrix.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / 127
            integers = (matrix / scale).round().to(torch.int8)
            if not lossless or torch.equal(integers * scale, matrix):
                stored[name], stored[name + SCALE] = integers, scale
    return stored


def expand(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * stored[name + SCALE] if name + SCALE in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(SCALE)
    }
