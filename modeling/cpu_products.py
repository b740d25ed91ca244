"""A linear layer's product on an x86 processor, through oneDNN: in float32, bfloat16 or int8.

`nn.Linear` does float32 through MKL, which is far from the limit of AMD's processors. These are the kernels that
`torch.compile` uses there. Each takes [row, input] to [row, output].
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_TINY = 1e-20  # in place of a scale of zero
_NO_ACTIVATION: tuple[str, list[Any], str] = ("none", [], "")


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, *_NO_ACTIVATION)


class Float32Product(torch.autograd.Function):
    """`functional.linear`, with its gradients."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), needs = context.saved_tensors, context.needs_input_grad
        linear = nn.functional.linear if torch.is_grad_enabled() else _linear  # oneDNN's has no second derivative
        return (
            linear(gradient, weight.T) if needs[0] else None,
            linear(gradient.T, inputs.T) if needs[1] else None,
            gradient.sum(dim=0) if needs[2] else None,
        )


class Bfloat16Product:
    """For inference. It takes and gives float32."""

    def __init__(self, weight: Tensor) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().bfloat16(), None)

    def __call__(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        return _linear(inputs.bfloat16(), self.weight, None if bias is None else bias.bfloat16()).float()


class Int8Product:
    """For inference. Each row of the weight has its own scale, and so has each token: no example affects another.

    `peaks` are the inputs' usual largest sizes. A few of RoBERTa's are twenty times the others, which would be left
    with three bits, so half of each is moved into the weight (SmoothQuant; Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, peaks: Tensor, largest: int | None = None) -> None:
        self.divisors = peaks.clamp(min=max(peaks.median().item(), _TINY)).sqrt()
        integers, scales = _to_int8(weight.detach() * self.divisors, largest or _largest_weight())
        self.weight = torch.ops.onednn.qlinear_prepack(integers, None)
        self.scales, self.zero_points = scales[:, 0], torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        integers, scales = _to_int8(inputs / self.divisors, 127)
        outputs = self.multiply(integers.view(torch.uint8).bitwise_xor_(128))
        return outputs.mul_(scales) if bias is None else torch.addcmul(bias, outputs, scales, out=outputs)

    def multiply(self, unsigned: Tensor) -> Tensor:
        """Takes integers with 128 added, since oneDNN is hundreds of times slower on signed ones."""
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self.weight, self.scales, self.zero_points, None, 1.0, 0, torch.float32, *_NO_ACTIVATION
        )


@cache
def _largest_weight() -> int:
    """Without VNNI instructions oneDNN adds pairs of products in 16 bits, and overflows unless weights have seven."""
    ones = torch.ones(64, 64, dtype=torch.float32, device="cpu")
    return 127 if Int8Product(ones, ones[0], 127)(ones, None).allclose(64 * ones) else 63


def _to_int8(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Integers, and a column of scales that gives the rows back. `rows` is overwritten."""
    scales = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
    scales = scales.div_(largest).clamp_(min=_TINY)
    return rows.div_(scales).round_().to(torch.int8), scales
