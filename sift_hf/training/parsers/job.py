"""`sift-hf train-parser`: train a biaffine parser on graph banks."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from datasets.fingerprint import Hasher
from transformers import AutoConfig, IntervalStrategy, TrainerControl, set_seed

from ...hub.cards import parser_card
from ...modeling.checkpoint_damage import naming_damage
from ...modeling.checkpoint_files import INT8_FOLDER
from ...modeling.checkpoint_names import public_name
from ...modeling.errors import InputError, excerpt, loading, visible
from ...modeling.modeling_parser import BiaffineParser
from ...parsers.loading import describe_parser, load_int8, load_parser, save_int8
from ...preprocessing.output import RESULTS_FORMAT_VERSION, write_json
from ..records import hash_model
from ..runs import RunFolder
from ..trainer import JobTrainer
from .arguments import ParserArguments, ParserTrainingArguments
from .examples import (
    BankSentence,
    Lesson,
    ParserCollator,
    choose_structure,
    find_relations,
    find_single_relations,
    letters,
    make_batches,
    read_banks,
    to_sentence,
)
from .scores import METRICS, Bank, score_parser
from .teaching import choose_sentences, read_unlabelled, teach

logger = logging.getLogger(__name__)


_SCORES = "scores.json"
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
    teacher = load_trained("--teacher", args.teacher, training.hub_token) if args.teacher else None
    trained = load_trained("--start_from", args.start_from, training.hub_token) if args.start_from else None
    unlabelled = read_unlabelled(args)
    train, validation, test = read_banks(args.data_dir, args.train_files, args.validation_files, args.test_files)
    if not validation and (training.eval_strategy != "no" or training.eval_on_start):
        raise InputError("evaluation during training needs --validation_files")
    [held_out] = read_banks(".", args.held_out_files)
    scored = {**validation, **test, **held_out}
    formalism, structure = _choose_kind({**train, **scored}, args.structure, teacher, trained)
    _choose_best_metric(training, list(validation), structure)
    sentences = _training_sentences(train, held_out, structure) if train else []
    set_seed(training.seed)
    parser = _first_parser(args, sentences, formalism, structure, teacher, trained)
    details = {"encoder content": hash_model(args.encoder), "training sentences' content": Hasher.hash(repr(sentences))}
    if trained:
        details["--start_from's weights"] = trained.fingerprint
    lessons = []
    if teacher:
        details["teacher's weights"] = teacher.fingerprint
        if training.device.type == "cpu":
            teacher.set_precision(args.teacher_precision or ("bfloat16" if training.bf16 else "float32"))
        lessons = _lessons(teacher, parser, unlabelled, scored, training)
        details["unlabelled sentences' content"] = Hasher.hash(repr([lesson.words for lesson in lessons]))
        del teacher  # it can be many times the student's size
    if validation and training.eval_strategy == "no":
        training.eval_strategy = IntervalStrategy.EPOCH
    examples: list[BankSentence | Lesson] = [*sentences, *lessons]
    batches = make_batches(examples, parser.word_encoder, args.batch_tokens, training.seed)
    collator = ParserCollator(parser.word_encoder, parser.config.relations, careless=True)
    trainer = ParserTrainer(parser, training, collator, batches, validation or None)
    if training.follows_validation:
        details["validation graphs' content"] = Hasher.hash(repr(validation))
    run.start(details, stale=[INT8_FOLDER, _SCORES])
    trainer.train(run.checkpoint)
    trainer.save_locally()
    if trainer.is_world_process_zero():
        scores = _score_saved(run.path, parser, args.int8, scored, training.device)
        settings = {**_describe_sources(args, len(sentences), len(lessons)), **training.update_settings}
        trainer.publish(run, parser_card(parser.config, trainer.published_name, settings, scores))


def _choose_kind(
    banks: dict[str, Bank], asked: str | None, teacher: BiaffineParser | None, trained: BiaffineParser | None
) -> tuple[str, str]:
    """The formalism and the structure, on which the banks and the given parsers must agree."""
    given = {flag: parser for flag, parser in (("--teacher", teacher), ("--start_from", trained)) if parser}
    if not given:
        return choose_structure(banks, asked)
    first = next(iter(given.values())).config
    structure = asked or first.structure
    formalism = choose_structure(banks, structure)[0] if banks else first.formalism
    for flag, parser in given.items():
        check_kind(flag, parser, formalism, structure)
    return formalism, structure


def _first_parser(
    args: ParserArguments,
    sentences: Sequence[BankSentence],
    formalism: str,
    structure: str,
    teacher: BiaffineParser | None,
    trained: BiaffineParser | None,
) -> BiaffineParser:
    relations = find_relations(sentences) if args.train_files else []
    single = find_single_relations(sentences) if structure == "graph" else []
    if teacher:
        relations, single = sorted({*relations, *teacher.config.relations}), teacher.config.single_relations
    if trained:
        check_relations(trained, relations)
        parser = ready_to_train(trained)
    else:
        shape = {"arc_dim": args.arc_dim, "label_dim": args.label_dim, "single_relations": single}
        parser = new_parser(BiaffineParser, args.encoder, relations, formalism, structure, **shape)
    parser.encoder.get_input_embeddings().requires_grad_(not args.freeze_word_embeddings)
    return parser


def _lessons(
    teacher: BiaffineParser,
    student: BiaffineParser,
    texts: Sequence[str],
    scored: dict[str, Bank],
    training: ParserTrainingArguments,
) -> list[Lesson]:
    sentences = choose_sentences(texts, scored.values(), min(teacher.max_words, student.max_words))
    return teach(teacher.to(training.device), sentences, student.config.relations)


def _score_saved(
    folder: Path, parser: BiaffineParser, int8: bool, banks: dict[str, Bank], device: torch.device
) -> dict[str, dict[str, float]]:
    """Score the parser as users will load it."""
    if int8:
        save_int8(parser, folder / INT8_FOLDER)
    saved = load_int8(folder / INT8_FOLDER) if int8 else BiaffineParser.from_pretrained(folder)
    scores = {name: score_parser(saved.to(device), bank) for name, bank in banks.items()}
    write_json(folder / _SCORES, {"format_version": RESULTS_FORMAT_VERSION, "int8": int8, "scores": scores})
    for name, found in scores.items():
        print(visible(name), *(f"{metric} {value:.2f}" for metric, value in found.items()), sep="  ")
    return scores


def _describe_sources(args: ParserArguments, sentences: int, lessons: int) -> dict[str, Any]:
    """For the card."""
    sources: dict[str, Any] = {}
    if args.start_from:
        sources["started from"] = describe_parser([args.start_from])
    if args.train_files:
        sources["trained on"] = ", ".join(Path(file).name for file in dict.fromkeys(args.train_files))
        sources["sentences"] = sentences
    if args.teacher:
        sources["teacher"] = describe_parser([args.teacher])
        sources["unlabelled text"] = ", ".join(map(public_name, args.unlabelled_files or []))
        sources["unlabelled sentences"] = lessons
    return sources


def _choose_best_metric(training: ParserTrainingArguments, validation: list[str], structure: str) -> None:
    names = [f"{Path(bank).name}_{metric}" for bank in validation for metric in METRICS[structure]]
    if training.metric_for_best_model == "loss" and names:  # the Trainer's default; banks are scored without a loss
        training.metric_for_best_model, training.greater_is_better = names[0], True
    training.check_best_metric(names)


def _training_sentences(train: dict[str, Bank], held_out: dict[str, Bank], structure: str) -> list[BankSentence]:
    excluded = {letters(text) for bank in held_out.values() for text, _ in bank}
    rows = [row for bank in train.values() for row in bank]
    kept = [to_sentence(text, graph, structure) for text, graph in rows if letters(text) not in excluded]
    sentences = [sentence for sentence in kept if sentence.words]
    logger.info(
        "Training on %d sentences; %d are held out and %d have no words.",
        len(sentences),
        len(rows) - len(kept),
        len(kept) - len(sentences),
    )
    return sentences


def new_parser(
    kind: type[BiaffineParser], encoder: str, relations: Sequence[str], formalism: str, structure: str, **options: Any
) -> BiaffineParser:
    """`options` are `BiaffineParserConfig` fields."""
    with loading(f"the encoder {encoder}"), naming_damage(encoder):
        # Attention dropout takes much of a CPU's time.
        has_dropout = hasattr(AutoConfig.from_pretrained(encoder), "attention_probs_dropout_prob")
        encoder_options = {"attention_probs_dropout_prob": 0.0} if has_dropout else {}
        parser = kind.from_encoder(
            encoder, encoder_options, relations=relations, formalism=formalism, structure=structure, **options
        )
    return ready_to_train(parser)


def ready_to_train(parser: BiaffineParser) -> BiaffineParser:
    if not torch.accelerator.is_available():
        parser.set_attn_implementation("eager")  # on short sentences, its backward pass is several times faster
    return parser


def load_trained(flag: str, name: str, token: str | None) -> BiaffineParser:
    # Other sources would first download a model, or read whole files.
    if name.partition(":")[0] not in ("amrlib", "spacy"):
        parser = load_parser(name, token=token)
        if isinstance(parser, BiaffineParser):
            return parser
    raise InputError(f"{flag} takes dm or a parser from `sift-hf train-parser`, not {name}")


def check_kind(flag: str, parser: BiaffineParser, formalism: str, structure: str) -> None:
    config = parser.config
    if (config.formalism, config.structure) != (formalism, structure):
        raise InputError(
            f"{flag} gives {config.formalism} {config.structure}s, and this run trains on {formalism} {structure}s"
        )


def check_relations(parser: BiaffineParser, relations: Collection[str]) -> None:
    if missing := sorted(set(relations) - set(parser.config.relations)):
        raise InputError(
            f"--start_from cannot learn new relations, and lacks {excerpt(missing, 200)}; without it, a new parser can"
        )
