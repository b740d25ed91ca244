"""Faster linear layers on an x86 processor, through oneDNN: in float32, bfloat16 or int8.

`nn.Linear` does float32 through MKL, which is far from the limit of AMD's newer processors. These are the kernels that
`torch.compile` uses there. Each takes [row, input] to [row, output].
"""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from .quantization import to_int8

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_TINY = 1e-20  # in place of a scale of zero
_NO_ACTIVATION: tuple[str, list[Any], str] = ("none", [], "")

Products = Mapping[Tensor, Callable[[Tensor, Tensor | None], Tensor]]  # for the weights of some linear layers

_LEAST_WEIGHTS = 2**16  # with fewer, oneDNN takes longer to start than it saves
# PyTorch's own library, MKL, is as fast in float32 on Intel's processors, and with only AVX2 on AMD's too.
# Older versions of PyTorch do not name the processor.
_PROCESSOR = torch.cpu.get_capabilities().get("cpu_name", "") if hasattr(torch.cpu, "get_capabilities") else ""
_SUITS_MKL = _PROCESSOR.startswith("Intel") or torch.backends.cpu.get_cpu_capability() == "AVX2"
_PREFERS_ONEDNN = HAS_ONEDNN and not (_SUITS_MKL and torch.backends.mkl.is_available())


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
        smoothed = (weight.detach() * self.divisors).numpy()
        integers, scales = map(torch.from_numpy, to_int8(smoothed, largest or _largest_weight()))
        self.weight = torch.ops.onednn.qlinear_prepack(integers, None)
        self.scales, self.zero_points = scales[:, 0], torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        rows = inputs / self.divisors  # quantised in place, since this runs for every batch
        scales = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
        integers = rows.div_(scales.div_(127).clamp_(min=_TINY)).round_().to(torch.int8)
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


def cpu_kernels(products: Products | None = None) -> AbstractContextManager[Any]:
    """Inside another, and for a compiler, this changes nothing."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return nullcontext()
    if not (products or _PREFERS_ONEDNN or torch.is_grad_enabled()):
        return nullcontext()  # there is nothing to replace, and looking at each call takes time
    # By name: a checkpoint's own pipeline may run the installed package's model, and each has a copy of this file.
    if any(type(mode).__name__ == _CpuKernels.__name__ for mode in _get_current_function_mode_stack()):
        return nullcontext()
    return _CpuKernels(products or {})


class _CpuKernels(TorchFunctionMode):
    def __init__(self, products: Products) -> None:
        super().__init__()
        self.products = products
        self.replacements: dict[Any, Any] = {functional.linear: self.linear, functional.dropout: dropout}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.replacements.get(function, function)(*args, **(kwargs or {}))

    def linear(self, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        is_plain = input.dim() > 1 and _is_plain_float32(input) and _is_plain_float32(weight)
        if not (is_plain and (weight in self.products or _gains_from_onednn(weight))):
            return functional.linear(input, weight, bias)
        rows = input.flatten(0, -2)
        count = len(rows)
        if usual_rows(count) > count:
            rows = functional.pad(rows, (0, 0, 0, usual_rows(count) - count))
        product = self.products.get(weight)
        outputs = product(rows, bias) if product else Float32Product.apply(rows, weight, bias)
        return outputs[:count].unflatten(0, input.shape[:-1])


def usual_rows(count: int) -> int:
    """The next of a few sizes. oneDNN keeps a kernel for each shape, and many fragment the heap by hundreds of MB."""
    step = max(8, 2 ** count.bit_length() // 32)
    return math.ceil(count / step) * step


def _gains_from_onednn(weight: Tensor) -> bool:
    has_onednn = _PREFERS_ONEDNN and bool(torch.backends.mkldnn.enabled)
    return has_onednn and weight.numel() >= _LEAST_WEIGHTS and not torch.is_autocast_enabled("cpu")


def _is_plain_float32(tensor: Tensor) -> bool:
    """A subclass, such as a quantised or a sharded weight, has kernels of its own."""
    return (
        type(tensor) in (Tensor, nn.Parameter)
        and tensor.is_cpu
        and tensor.dtype == torch.float32
        and tensor.numel() > 0
    )


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """PyTorch's draws a number for each element, in one thread. This cuts each draw of 64 bits into four."""
    dropped = round(p * 2**16)
    if not (training and input.is_cpu and 0 < dropped < 2**16) or inplace:
        return functional.dropout(input, p, training, inplace)
    bits = torch.empty(math.ceil(input.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
    is_kept = draws.ge_(dropped - 2**15).to(input.dtype)
    return (input * is_kept).mul_(2**16 / (2**16 - dropped))
