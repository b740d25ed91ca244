"""`sift-hf train-parser`: train a biaffine parser on graph banks."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from datasets.fingerprint import Hasher
from transformers import AutoConfig, IntervalStrategy, TrainerControl, set_seed

from ..int8 import load_int8, save_int8
from ..jobs.changes import hash_model
from ..jobs.runs import RunFolder
from ..jobs.trainer import JobTrainer
from ..modeling.damage import naming_damage
from ..modeling.errors import InputError, loading, visible
from ..modeling.markdown import public_name
from ..modeling.modeling_parser import BiaffineParser
from ..modeling.parser_card import parser_card
from ..preprocessing.output import write_json
from .arguments import ParserArguments, ParserTrainingArguments
from .examples import (
    ParserCollator,
    Sentence,
    choose_structure,
    find_relations,
    find_single_relations,
    make_batches,
    read_banks,
    to_sentence,
)
from .scores import METRICS, Bank, score_parser

logger = logging.getLogger(__name__)

SCORES_FORMAT_VERSION = 1
_SCORED_ONLY = ("validation_files", "test_files", "int8")


class ParserTrainer(JobTrainer):
    """Its `eval_dataset` maps names to graph banks."""

    control: TrainerControl

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        scores = {Path(name).name: score_parser(self.model, bank) for name, bank in self.eval_dataset.items()}
        metrics = {f"eval_{name}_{metric}": value for name, found in scores.items() for metric, value in found.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics


def train_parser(args: ParserArguments, training: ParserTrainingArguments) -> None:
    run = RunFolder(training, {name: value for name, value in asdict(args).items() if name not in _SCORED_ONLY})
    try:
        _train_in(run, args, training)
    finally:
        run.release()


def _train_in(run: RunFolder, args: ParserArguments, training: ParserTrainingArguments) -> None:
    train, validation, test = read_banks(args.data_dir, args.train_files, args.validation_files, args.test_files)
    if not validation and (training.eval_strategy != "no" or training.eval_on_start):
        raise InputError("evaluation during training needs --validation_files")
    [held_out] = read_banks(".", args.held_out_files)
    formalism, structure = choose_structure({**train, **validation, **test, **held_out}, args.structure)
    _choose_best_metric(training, list(validation), structure)
    sentences = _training_sentences(train, held_out, structure)
    set_seed(training.seed)
    single = find_single_relations(sentences) if structure == "graph" else []
    shape = {"arc_dim": args.arc_dim, "label_dim": args.label_dim, "single_relations": single}
    parser = new_parser(BiaffineParser, args.encoder, sentences, formalism, structure, **shape)
    parser.encoder.get_input_embeddings().requires_grad_(not args.freeze_word_embeddings)
    if validation and training.eval_strategy == "no":
        training.eval_strategy = IntervalStrategy.EPOCH
    batches = make_batches(sentences, parser.word_encoder, args.batch_tokens, training.seed)
    collator = ParserCollator(parser.word_encoder, parser.config.relations, careless=True)
    trainer = ParserTrainer(parser, training, collator, batches, validation or None)
    details = {"encoder content": hash_model(args.encoder), "training sentences' content": Hasher.hash(repr(sentences))}
    if training.follows_validation:
        details["validation graphs' content"] = Hasher.hash(repr(validation))
    run.start(details, stale=["int8", "scores.json"])
    trainer.train(run.checkpoint)
    trainer.save_locally()
    if not trainer.is_world_process_zero():
        return
    if args.int8:
        save_int8(parser, run.path / "int8")
    # Scored as users will load it.
    saved = load_int8(run.path / "int8") if args.int8 else BiaffineParser.from_pretrained(run.path)
    scores = {
        name: score_parser(saved.to(training.device), bank) for name, bank in {**validation, **test, **held_out}.items()
    }
    write_json(run.path / "scores.json", {"format_version": SCORES_FORMAT_VERSION, "int8": args.int8, "scores": scores})
    for name, found in scores.items():
        print(visible(name), *(f"{metric} {value:.2f}" for metric, value in found.items()), sep="  ")
    settings = {
        "trained on": ", ".join(map(public_name, train)),
        "sentences": len(sentences),
        **training.update_settings,
    }
    trainer.publish(run, parser_card(parser.config, trainer.published_name, settings, scores))


def _choose_best_metric(training: ParserTrainingArguments, validation: list[str], structure: str) -> None:
    names = [f"{Path(bank).name}_{metric}" for bank in validation for metric in METRICS[structure]]
    if training.metric_for_best_model == "loss" and names:  # the Trainer's default; banks are scored without a loss
        training.metric_for_best_model, training.greater_is_better = names[0], True
    training.check_best_metric(names)


def _training_sentences(train: dict[str, Bank], held_out: dict[str, Bank], structure: str) -> list[Sentence]:
    excluded = {_letters(text) for bank in held_out.values() for text, _ in bank}
    rows = [row for bank in train.values() for row in bank]
    kept = [to_sentence(text, graph, structure) for text, graph in rows if _letters(text) not in excluded]
    sentences = [sentence for sentence in kept if sentence.words]
    logger.info(
        "Training on %d sentences; %d are held out and %d have no words.",
        len(sentences),
        len(rows) - len(kept),
        len(kept) - len(sentences),
    )
    return sentences


def _letters(text: str) -> str:
    """A text without what differs between editions of a corpus: spacing, quotes and other punctuation."""
    return "".join(filter(str.isalnum, text))


def new_parser(
    kind: type[BiaffineParser],
    encoder: str,
    sentences: Sequence[Sentence],
    formalism: str,
    structure: str,
    **options: Any,
) -> BiaffineParser:
    """An untrained parser for the relations of `sentences`. `options` are `BiaffineParserConfig` fields."""
    relations = find_relations(sentences)
    with loading(f"the encoder {encoder}"), naming_damage(encoder):
        # Attention dropout takes much of a CPU's time.
        has_dropout = hasattr(AutoConfig.from_pretrained(encoder), "attention_probs_dropout_prob")
        encoder_options = {"attention_probs_dropout_prob": 0.0} if has_dropout else {}
        parser = kind.from_encoder(
            encoder, encoder_options, relations=relations, formalism=formalism, structure=structure, **options
        )
    if not torch.accelerator.is_available():
        parser.set_attn_implementation("eager")  # on short sentences, its backward pass is several times faster
    return parser
