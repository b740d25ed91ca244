"""Predict in a lower precision, and leave the model's weights as they are."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .cpu_kernels import HAS_ONEDNN, Bfloat16Product, Int8Product, Products, cpu_kernels
from .errors import InputError, excerpt
from .prediction import PRECISIONS


def has_bfloat16(device: torch.device) -> bool:
    """Natively. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu" or not HAS_ONEDNN:
        return False
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def choose_precision(asked: str, device: torch.device) -> str:
    if asked not in PRECISIONS:
        raise InputError(f"precision must be one of {', '.join(PRECISIONS)}, not {excerpt(asked)}")
    if asked == "int8" and not (device.type == "cpu" and HAS_ONEDNN):
        where = "this one" if device.type == "cpu" else device.type
        raise InputError(f"int8 runs on an x86 processor with AVX2, and not on {where}: choose the precision auto")
    if asked == "auto":
        return "bfloat16" if has_bfloat16(device) else "float32"
    return asked


class Precision:
    """Call it for a context in which `encoders` run in the precision `asked`.

    On an x86 processor it keeps a converted copy of their linear layers' weights, as they are at the first call.
    """

    def __init__(self, encoders: list[nn.Module], asked: str, device: torch.device) -> None:
        self.encoders, self.device, self.name = encoders, device, choose_precision(asked, device)
        self._products: Products | None = None

    @classmethod
    def of_classifier(cls, model: Any, asked: str | None) -> Self:
        """For the encoders in its `forward`. The heads are small, and stay in float32. `None` changes nothing."""
        if hasattr(model, "get_base_model"):  # PEFT's wrapper
            model = model.get_base_model()
        encoders = [model.base_model] if model.config.has_encoder else []
        if model.config.is_judge:
            encoders += [model.judge.nli.base_model, model.judge.sentence]
        if model.parser is not None and model.config.variant_spec.reads_parser_states:
            encoders.append(model.parser.encoder)
        return cls(encoders, "float32" if asked is None else asked, model.device)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_products": None}  # oneDNN's layouts can be neither pickled nor copied

    def __call__(self) -> AbstractContextManager[Any]:
        if self.name == "float32":
            return nullcontext()
        if self.name == "bfloat16" and not (self.device.type == "cpu" and has_bfloat16(self.device)):
            return torch.autocast(self.device.type, torch.bfloat16)
        if self._products is None:
            convert = _int8_products if self.name == "int8" else _bfloat16_products
            self._products = {weight: found for encoder in self.encoders for weight, found in convert(encoder).items()}
        return cpu_kernels(self._products)


def _linear_weights(encoder: nn.Module) -> list[Tensor]:
    return [layer.weight for layer in encoder.modules() if isinstance(layer, nn.Linear)]


def _bfloat16_products(encoder: nn.Module) -> Products:
    return {weight: Bfloat16Product(weight) for weight in _linear_weights(encoder)}


@torch.no_grad()
def _int8_products(encoder: PreTrainedModel) -> Products:
    """Which of a layer's inputs are large depends little on the text, so the same random tokens always tell it."""
    peaks: dict[Tensor, Tensor] = {}

    def note(weight: Tensor, inputs: Tensor, bias: Tensor | None) -> Tensor:
        found = inputs.abs().amax(dim=0)
        peaks[weight] = found.maximum(peaks.get(weight, found))
        return nn.functional.linear(inputs, weight, bias)

    common_words = min(encoder.get_input_embeddings().num_embeddings, 5000)
    input_ids = torch.randint(common_words, (8, 24), generator=torch.Generator().manual_seed(0))
    with cpu_kernels({weight: partial(note, weight) for weight in _linear_weights(encoder)}):
        encoder(input_ids=input_ids, attention_mask=torch.ones_like(input_ids))
    return {weight: Int8Product(weight, found) for weight, found in peaks.items()}
