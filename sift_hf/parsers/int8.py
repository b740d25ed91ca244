"""Save and load a parser whose matrices are stored as int8."""

from pathlib import Path

from safetensors.torch import load_file, save_file

from ..modeling.checkpoint_saving import saving_model
from ..modeling.configuration_parser import BiaffineParserConfig
from ..modeling.modeling_parser import BiaffineParser
from ..modeling.parser_int8 import shrink

INT8_WEIGHTS = "model.int8.safetensors"


def save_int8(parser: BiaffineParser, folder: Path) -> None:
    with saving_model(folder, "int8") as new:
        parser.config.save_pretrained(new)
        save_file(shrink(parser.state_dict()), new / INT8_WEIGHTS)


def load_int8(folder: Path) -> BiaffineParser:
    return BiaffineParser.from_stored(BiaffineParserConfig.from_pretrained(folder), load_file(folder / INT8_WEIGHTS))
