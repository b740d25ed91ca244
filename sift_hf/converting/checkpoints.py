"""The parts of a saved judge, matcher or parser."""

import json
from pathlib import Path
from typing import Any

from ..modeling.checkpoint_migration import missing_fields
from ..runtime.parts import Parts
from .encoders import Config, nli_parts, parser_parts, sentence_parts, unpack_tokenizer
from .head import head_parts
from .transformer import can_convert
from .weights import Weights

_OUR_CLASSES = (["SemanticGraphForSequenceClassification"], ["RobertaForSemanticGraphClassification"])


def read_config(folder: Path) -> dict[str, Any]:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    return config | missing_fields("checkpoint", config)


def obstacle(config: Config) -> str | None:
    """Why a judge or a matcher cannot be converted."""
    if config.get("architectures") not in _OUR_CLASSES:
        return "it was saved by a class of its own"
    encoders = [config["judge_config"][name] for name in ("nli", "sentence")] if config.get("judge_config") else []
    encoders += [config["parser_config"]["encoder_config"]] if config.get("parser_config") else []
    for encoder in encoders:
        if not can_convert(encoder):
            return f"one of its encoders is a {encoder['model_type']}, and not a plain BERT, RoBERTa or DeBERTa-v3"
    return None


def checkpoint_parts(folder: Path, in_int8: bool) -> Parts:
    """Of a model that was saved in float32."""
    config, weights = read_config(folder), Weights(folder.glob("model*.safetensors"))
    parts = head_parts(config, weights, in_int8)
    if judge := config.get("judge_config"):
        tokenizers = (folder / "tokenizer.json").read_text(encoding="utf-8"), unpack_tokenizer(weights.under("judge."))
        parts |= nli_parts(judge["nli"], weights.under("judge.nli."), tokenizers[0], config["sentence_pair"], in_int8)
        parts |= sentence_parts(judge["sentence"], weights.under("judge.sentence."), tokenizers[1], in_int8)
    if config.get("parser_config"):
        parts |= parser_parts(config["parser_config"], weights.under("parser."), in_int8)
    return parts


def stored_parser_parts(folder: Path, in_int8: bool = False) -> Parts:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    return parser_parts(config, Weights(folder.glob("model*.safetensors")), in_int8)
