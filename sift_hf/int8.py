"""Store a parser in a quarter of the space: each matrix as int8, with one scale a row."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from .modeling.configuration_parser import BiaffineParserConfig
from .modeling.modeling_parser import BiaffineParser

INT8_WEIGHTS = "model.int8.safetensors"
_SCALE = ".int8_scale"


def save_int8(parser: BiaffineParser, folder: Path) -> None:
    tensors = {}
    for name, tensor in parser.state_dict().items():
        tensor = tensor.cpu()
        if tensor.dim() > 1 and tensor.is_floating_point():
            scale = tensor.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / 127
            tensors[name], tensors[name + _SCALE] = (tensor / scale).round().to(torch.int8), scale
        else:
            tensors[name] = tensor
    parser.config.save_pretrained(folder)
    save_file(tensors, folder / INT8_WEIGHTS)


def load_int8(folder: Path) -> BiaffineParser:
    """Expand the weights to float32."""
    stored = load_file(folder / INT8_WEIGHTS)
    weights = {
        name: tensor * stored[name + _SCALE] if name + _SCALE in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(_SCALE)
    }
    config = BiaffineParserConfig.from_pretrained(folder)
    return BiaffineParser.from_pretrained(None, config=config, state_dict=weights, dtype=torch.float32)
