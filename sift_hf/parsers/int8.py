"""Save and load a parser whose matrices are stored as int8."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from ..modeling.configuration_parser import BiaffineParserConfig
from ..modeling.modeling_parser import BiaffineParser
from ..modeling.parser_int8 import expand, shrink

INT8_WEIGHTS = "model.int8.safetensors"


def save_int8(parser: BiaffineParser, folder: Path) -> None:
    parser.config.save_pretrained(folder)
    save_file(shrink(parser.state_dict()), folder / INT8_WEIGHTS)


def load_int8(folder: Path) -> BiaffineParser:
    """Expand the weights to float32."""
    weights = expand(load_file(folder / INT8_WEIGHTS))
    config = BiaffineParserConfig.from_pretrained(folder)
    return BiaffineParser.from_pretrained(None, config=config, state_dict=weights, dtype=torch.float32)
