"""The job's model and processor."""

import copy
import logging
from typing import Any

import torch
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from ...modeling.checkpoint_damage import naming_damage
from ...modeling.configuration_sift import SiftConfigBase
from ...modeling.errors import InputError, loading
from ...modeling.layers_heads import replace_outputs
from ...modeling.modeling_parser import BiaffineParser
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification, model_class_for
from ...modeling.processing_sift import SemanticGraphProcessor
from ...preprocessing.columns.labels import LabelSet
from .arguments import ModelArguments
from .config import starts_from_classifier
from .labels import kept_outputs

logger = logging.getLogger(__name__)


def build_model(args: ModelArguments, config: SiftConfigBase, trained: LabelSet, labels: LabelSet, trains: bool) -> Any:
    """`trained` are the labels that the checkpoint came with, and `labels` those of `config`."""
    name, model_class = args.model_name_or_path, model_class_for(config)
    if not (config.has_encoder or config.is_judge or config.is_finetuned):
        model = model_class(config)  # the encoder's weights need not even be downloaded
    elif config.is_finetuned:
        return _load_finetuned(args, config, trained, labels)
    else:
        with loading(f"the model {name}"):
            model = model_class.from_pretrained(
                name, config=config, ignore_mismatched_sizes=True, dtype=torch.float32, **args.download_options
            )
    if model.config.keeps_head:
        logger.info("The head of %s fits the labels, so the model starts with its answers.", name)
    elif not trains:
        raise InputError(f"the head of {name} does not fit this model, so its answers would be random: add --do_train")
    elif config.has_encoder and starts_from_classifier(args):
        logger.info("The head of %s does not fit this model or its labels, so a new one is trained.", name)
    return model


def _load_finetuned(args: ModelArguments, config: SiftConfigBase, trained: LabelSet, labels: LabelSet) -> Any:
    name, kept = args.model_name_or_path, kept_outputs(trained, labels)
    as_saved = copy.deepcopy(config)
    as_saved.update(trained.config_fields)
    with loading(f"the model {name}"):
        model = model_class_for(config).from_pretrained(
            name, config=as_saved, dtype=torch.float32, **args.download_options
        )
    if kept != list(range(len(trained.names))):
        new = [label for label, output in zip(labels.names, kept, strict=True) if output is None]
        logger.info("%s has no output for %d of the %d labels, so those start anew.", name, len(new), len(kept))
        replace_outputs(model, kept)
    for part in (model.config, model.config.encoder_settings):
        part.update(labels.config_fields)
    return model


def carry_parser(model: Any, parser: Any) -> None:
    """Only a biaffine parser can be saved with a model, and only a model that predicts with it needs one."""
    needs_one = model.config.needs_graphs or model.config.variant_spec.reads_parser_states
    model.set_parser(parser if needs_one and isinstance(parser, BiaffineParser) else None)


def load_tokenizer(args: ModelArguments) -> Any:
    name = args.model_name_or_path
    with loading(f"the tokenizer {args.tokenizer_name or name}"), naming_damage(args.tokenizer_name):
        if args.tokenizer_name:
            return AutoTokenizer.from_pretrained(args.tokenizer_name, **args.hub_options)
        return SemanticGraphProcessor.from_pretrained(name, **args.download_options).tokenizer


def build_processor(
    model: SemanticGraphForSequenceClassification, tokenizer: PreTrainedTokenizerBase
) -> SemanticGraphProcessor:
    processor = SemanticGraphProcessor.from_config(model.config, tokenizer)
    processor.share_with(model)
    return processor
