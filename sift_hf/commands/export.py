"""`sift-hf export`: save SIFT-Light or the baseline as a stock RoBERTa classifier, which needs no custom code."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from transformers import RobertaConfig, RobertaForSequenceClassification

from ..inference import load_finetuned
from ..modeling.configuration_sift import SemanticGraphConfig
from ..modeling.errors import InputError
from ..modeling.model_card import model_card
from ..preprocessing.output import written_whole

_OUR_FIELDS = {item.name for item in fields(SemanticGraphConfig)} - {item.name for item in fields(RobertaConfig)}
_REMOTE_CODE_FIELDS = {"auto_map", "custom_pipelines", "model_type", "architectures"}


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="sift-hf export", description=__doc__)
    parser.add_argument("model", help="a finetuned model's folder or Hub id")
    parser.add_argument("output", nargs="?", type=Path, help="a new or empty folder")
    parser.add_argument("--output_dir", type=Path, help="the same, as a flag")
    args = parser.parse_args(argv)
    if bool(args.output) == bool(args.output_dir):
        parser.error("name the output folder once")
    export(args.model, args.output or args.output_dir)
    print(f"Saved a stock RobertaForSequenceClassification in {args.output or args.output_dir}")


def export(name: str, output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} exists and is not an empty folder. Choose another.")
    model, processor = load_finetuned(name)
    if model.config.graph_matching:
        raise InputError(f"{name} matches graphs, which a stock RoBERTa classifier cannot do")
    if not model.config.has_plain_classifier:
        raise InputError(
            f"{name} is the {model.config.sift_variant} variant, whose head RoBERTa's cannot hold: "
            "only light and baseline export"
        )
    dropped = _OUR_FIELDS | _REMOTE_CODE_FIELDS
    config = RobertaConfig(**{key: value for key, value in model.config.to_dict().items() if key not in dropped})
    stock = RobertaForSequenceClassification(config)
    stock.roberta, stock.classifier = model.roberta, model.classifier
    tokenizer = processor.tokenizer
    # Tokenise as the processor did.
    tokenizer.model_max_length = processor.max_length
    tokenizer.split_special_tokens = tokenizer.init_kwargs["split_special_tokens"] = True
    for key in ("auto_map", "processor_class"):
        tokenizer.init_kwargs.pop(key, None)
    tokenizer._processor_class = None
    with written_whole(output.resolve()) as scratch:
        stock.save_pretrained(scratch)
        tokenizer.save_pretrained(scratch)
        model_card(model.config, str(output), exported=True).save(scratch / "README.md")
