"""Save SIFT-Light or the baseline as its architecture's stock classifier, which needs no custom code."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, RobertaConfig, RobertaForSequenceClassification

from ..hub.cards import model_card
from ..modeling.configuration_sift import SemanticGraphConfig
from ..modeling.errors import InputError
from ..modeling.inputs_wordpieces import marks_words_by_space
from ..modeling.modeling_sift import SemanticGraphForSequenceClassification
from ..modeling.processing_sift import SemanticGraphProcessor
from ..preprocessing.output import refuse_unless_empty, written_whole
from .checkpoints import load_finetuned
from .export_cards import write_licences

_OUR_FIELDS = {item.name for item in fields(SemanticGraphConfig)} - {item.name for item in fields(RobertaConfig)}
_REMOTE_CODE_FIELDS = {"auto_map", "custom_pipelines", "model_type", "architectures"}


def export(name: str, output: Path) -> str:
    """Returns the name of the stock class."""
    refuse_unless_empty(output)
    model, processor = load_finetuned(name)
    stock = _stock_classifier(name, model)
    with written_whole(output.resolve()) as scratch:
        stock.save_pretrained(scratch)
        _save_tokenizer(processor, scratch)
        model_card(model.config, output.name, exported=True).save(scratch / "README.md")
        write_licences(scratch)
    return type(stock).__name__


def _stock_classifier(name: str, model: SemanticGraphForSequenceClassification) -> Any:
    config = model.config
    if config.graph_matching:
        raise InputError(f"{name} matches graphs, which a stock classifier cannot do: give --format onnx")
    if not config.has_plain_classifier or config.is_verifier:
        raise InputError(
            f"{name} is the {config.sift_variant} variant, whose head a stock classifier cannot hold: "
            "only light and baseline export so. Try --format onnx"
        )
    if isinstance(config, SemanticGraphConfig):
        dropped = _OUR_FIELDS | _REMOTE_CODE_FIELDS
        stock_config = RobertaConfig(**{key: value for key, value in config.to_dict().items() if key not in dropped})
        stock = RobertaForSequenceClassification(stock_config)
        stock.roberta = model.roberta
        stock.classifier.load_state_dict(model.classifier.state_dict())
        return stock.to(model.dtype)
    if not config.has_stock_head or config.encoder_mode != "finetune":
        raise InputError(f"{name} was trained with a head of ours, which its architecture's own classifier cannot hold")
    model.backbone.config.problem_type = config.problem_type
    return model.backbone


def _save_tokenizer(processor: SemanticGraphProcessor, folder: Path) -> None:
    """One that tokenises by itself as it did inside the processor."""
    tokenizer = processor.tokenizer
    tokenizer.model_max_length = processor.max_length
    tokenizer.split_special_tokens = tokenizer.init_kwargs["split_special_tokens"] = True
    for key in ("auto_map", "processor_class"):
        tokenizer.init_kwargs.pop(key, None)
    tokenizer._processor_class = None
    tokenizer.save_pretrained(folder)
    if processor.config.adds_prefix_space and marks_words_by_space(tokenizer):
        spaced = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
        spaced.backend_tokenizer.pre_tokenizer.add_prefix_space = True  # not every class passes it on
        spaced.save_pretrained(folder)
