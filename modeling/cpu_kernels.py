"""Faster CPU kernels for any encoder, put in place of PyTorch's for one call in one thread. No module is changed."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from .cpu_products import HAS_ONEDNN, Float32Product

Products = Mapping[Tensor, Callable[[Tensor, Tensor | None], Tensor]]  # for the weights of some linear layers

_LEAST_WEIGHTS = 2**16  # with fewer, oneDNN takes longer to start than it saves
# On Intel's processors PyTorch's own library, MKL, is as fast in float32, and up to twice as fast for gradients.
# Older versions of PyTorch do not name the processor.
_PROCESSOR = torch.cpu.get_capabilities().get("cpu_name", "") if hasattr(torch.cpu, "get_capabilities") else ""
_PREFERS_ONEDNN = HAS_ONEDNN and not (_PROCESSOR.startswith("Intel") and torch.backends.mkl.is_available())
# With only AVX2, MKL is near the limit on AMD's too, and oneDNN loses more by transposing for gradients than it gains.
_PREFERS_ONEDNN_FOR_GRADIENTS = (
    torch.backends.cpu.get_cpu_capability() != "AVX2" or not torch.backends.mkl.is_available()
)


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
    if weight.requires_grad and torch.is_grad_enabled() and not _PREFERS_ONEDNN_FOR_GRADIENTS:
        return False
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
