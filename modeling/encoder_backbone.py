"""Build, load and vet an encoder of any architecture, through the Auto classes alone."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn
from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.utils import logging as transformers_logging

from .errors import InputError, first_line

_ADVICE = "SIFT needs a text encoder that reads in both directions, such as RoBERTa, BERT, DeBERTa or ModernBERT"


def refuse_unfit_encoder(name: str, values: Mapping[str, Any]) -> None:
    """What its config.json can tell, so that no data need be read first."""
    kind = values["model_type"]
    if kind not in CONFIG_MAPPING:
        raise InputError(f"{name} is a {kind!r} model, which transformers does not have. {_ADVICE}")
    config = AutoConfig.for_model(**values)
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(f"{name} is a {kind!r} model, an encoder with a decoder. {_ADVICE}")
    only_generates = kind in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    if only_generates or getattr(config, "is_decoder", False):
        raise InputError(f"{name} is a {kind!r} model, a decoder, whose first token sees no other. {_ADVICE}")
    if not (hasattr(config, "vocab_size") and hasattr(config, "hidden_size")):
        raise InputError(f"{name} is a {kind!r} model, which does not encode text alone. {_ADVICE}")


def has_stock_classifier(config: PreTrainedConfig) -> bool:
    return type(config.encoder_config) in MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING


def build_backbone(config: PreTrainedConfig) -> Any:
    """With random weights. Also tells `config` how many positions the encoder reserves."""
    backbone = _without_pooler(_auto_class(config).from_config(_with_labels(config)))
    positions = getattr(getattr(backbone.base_model, "embeddings", None), "position_embeddings", None)
    if isinstance(positions, nn.Embedding) and positions.padding_idx is not None:
        config.reserved_positions = positions.padding_idx + 1
    return backbone


def load_backbone(name: str, config: PreTrainedConfig, **options: Any) -> dict[str, torch.Tensor]:
    """The weights that a pretrained encoder has, as `build_backbone` names them."""
    backbone, lacking = load_quietly(
        _auto_class(config), name, config=_with_labels(config), ignore_mismatched_sizes=True, **options
    )
    _refuse_unless_it_encodes(name, _without_pooler(backbone).base_model)
    return {key: value for key, value in backbone.state_dict().items() if key not in lacking}


def load_quietly(auto_class: Any, name: str, **options: Any) -> tuple[Any, set[str]]:
    """A pretrained model, and which of its weights are left random."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()  # what is new is reported once, when the whole model is loaded
    try:
        model, report = auto_class.from_pretrained(name, output_loading_info=True, **options)
    finally:
        transformers_logging.set_verbosity(verbosity)
    return model, keys_left_random(report)


def keys_left_random(loading_report: Mapping[str, Any]) -> set[str]:
    return {*loading_report["missing_keys"], *(key for key, *_ in loading_report["mismatched_keys"])}


def _auto_class(config: PreTrainedConfig) -> Any:
    return AutoModelForSequenceClassification if config.has_stock_head else AutoModel


def _with_labels(config: PreTrainedConfig) -> Any:
    config.encoder_config.id2label, config.encoder_config.label2id = config.id2label, config.label2id
    return config.encoder_config


def _without_pooler(backbone: PreTrainedModel) -> Any:
    """Without a stock head nothing reads it, and DDP would wait for its gradient."""
    if backbone.base_model is backbone and hasattr(backbone, "pooler"):
        backbone.pooler = None
    return backbone


@torch.no_grad()
def _refuse_unless_it_encodes(name: str, encoder: PreTrainedModel) -> None:
    """Try what the model will ask of it: one state for each wordpiece, from the wordpieces' embeddings."""
    input_ids = torch.tensor([[5, 6, 7, 8, 9, 10]], device=encoder.device)
    try:
        embeddings = encoder.get_input_embeddings()(input_ids)
        states = encoder(inputs_embeds=embeddings, attention_mask=torch.ones_like(input_ids), return_dict=True)
        shape = states.last_hidden_state.shape
    except Exception as error:  # each architecture fails in its own way
        raise InputError(f"{name} cannot encode word embeddings ({first_line(error)}). {_ADVICE}") from error
    if shape != (*input_ids.shape, encoder.config.hidden_size):
        raise InputError(f"{name} does not give one state for each wordpiece, so nodes cannot be aligned. {_ADVICE}")
