"""Train the ceiling and the probe on a graph bank, and compare them."""

import hashlib
import json
import logging
import random
import time
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from statistics import fmean, stdev
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import set_seed

from ..console import each_message_once
from ..hub.markdown import table
from ..modeling.errors import InputError
from ..modeling.modeling_parser import BiaffineParser
from ..options import option
from ..preprocessing.output import RESULTS_FORMAT_VERSION, write_json, write_text
from ..training.arguments import JobArguments
from ..training.parsers.arguments import BankArguments
from ..training.parsers.examples import (
    ParserCollator,
    choose_structure,
    find_relations,
    make_batches,
    read_banks,
    to_sentence,
)
from ..training.parsers.job import ParserTrainer, new_parser
from ..training.parsers.scores import METRICS, Bank, score_parser
from ..training.records import hash_model
from ..training.study_folders import StudyFolder, model_identity

logger = logging.getLogger(__name__)


# Each run records its own.
_RUN_SETTINGS = ("seed", "learning_rate", "head_learning_rate", "num_train_epochs")

CEILING = {"arc_dim": 512, "label_dim": 128, "surface_features": False}
PROBE = {"arc_dim": None, "label_dim": None, "surface_features": False}

_NAMES = {
    "las": "LAS",
    "labelled_f1": "labelled F1",
    "exact_match": "labelled exact match",
    "unlabelled_exact_match": "unlabelled exact match",
}
_PLATEAU = 0.5  # points gained over the last third of the epochs


@dataclass
class ProbeArguments(BankArguments):
    encoder: str = option("FacebookAI/roberta-base", "A pretrained encoder's Hub id or folder.")
    max_train_words: int | None = option(None, "Train on a fixed random sample of sentences with this many words.")
    max_validation_words: int | None = option(None, "The same for validation, which runs after every epoch.")
    batch_tokens: int = option(240, "Wordpieces in a batch; 240 is about eight newspaper sentences.")
    seeds: list[int] | None = option(None, "Train each parser once with each. Default: --seed.")
    probe_epochs: int | None = option(None, "The probe's epochs. Default: --num_train_epochs.")
    probe_learning_rates: list[float] | None = option(
        None, "Train a probe with each, and report the best on validation. Default: --learning_rate."
    )

    def __post_init__(self) -> None:
        for name in ("train_files", "validation_files", "test_files"):
            if not getattr(self, name):
                raise InputError(f"--{name} is required")
        for name in ("max_train_words", "max_validation_words", "batch_tokens", "probe_epochs"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"--{name} must be at least 1")
        if min(self.probe_learning_rates or [1]) <= 0:
            raise InputError("--probe_learning_rates must be above 0")


@dataclass
class ProbeTrainingArguments(JobArguments):
    num_train_epochs: float = option(10.0, "The ceiling's epochs.")
    learning_rate: float = option(2e-5, "The ceiling's peak learning rate.")
    per_device_train_batch_size: int = option(1, "How many batches of --batch_tokens make a step.")
    remove_unused_columns: bool = option(False, "Unused: the parser's batches have no columns.")

    def __post_init__(self) -> None:
        self.eval_strategy = self.logging_strategy = "epoch"
        self.save_strategy = "no"
        super().__post_init__()
        self.refuse_in_study("probe")
        if self.max_steps > 0 or self.num_train_epochs <= 0:
            raise InputError("probe counts in epochs: give --num_train_epochs above 0, and no --max_steps")


def probe(args: ProbeArguments, training: ProbeTrainingArguments) -> dict[str, Any]:
    probing = Probing.read(args, training)
    plan, details = _plan(args, training), {**training.update_details, "encoder content": hash_model(args.encoder)}
    study = StudyFolder(training.output_dir, probing.settings, plan, dict.fromkeys(plan, details))
    with study, each_message_once():
        for name in study.pending:
            logger.info("Training %s", name)
            study.add(name, probing.fit(**study.plan[name]))
        results = summarise([study[name] for name in study.plan], probing.structure)
        about = {"format_version": RESULTS_FORMAT_VERSION, "settings": study.settings}
        write_json(study.path / "results.json", {**about, **results})
        write_text(study.path / "results.md", format_results(results))
    return results


def _plan(args: ProbeArguments, training: ProbeTrainingArguments) -> dict[str, dict[str, Any]]:
    plan = {}
    for seed in args.seeds or [training.seed]:
        ceiling = {name: getattr(training, name) for name in _RUN_SETTINGS} | {"seed": seed, "frozen": False}
        epochs = args.probe_epochs or training.num_train_epochs
        for rate in args.probe_learning_rates or [training.learning_rate]:
            changes = {"frozen": True, "learning_rate": rate, "head_learning_rate": None, "num_train_epochs": epochs}
            plan[f"probe-{rate:g}-seed{seed}"] = ceiling | changes
        plan[f"ceiling-seed{seed}"] = ceiling
    return plan


@dataclass
class Probing:
    args: ProbeArguments
    training: ProbeTrainingArguments
    formalism: str
    structure: str
    train: Bank
    validation: Bank
    test: Bank
    frozen_states: dict[tuple[int, ...], Tensor] = field(default_factory=dict)

    @classmethod
    def read(cls, args: ProbeArguments, training: ProbeTrainingArguments) -> "Probing":
        groups = read_banks(args.data_dir, args.train_files, args.validation_files, args.test_files)
        formalism, structure = choose_structure({**groups[0], **groups[1], **groups[2]}, args.structure)
        limits = (args.max_train_words, args.max_validation_words, None)
        train, validation, test = [
            _sample(list(chain(*group.values())), limit, structure) for group, limit in zip(groups, limits, strict=True)
        ]
        return cls(args, training, formalism, structure, train, validation, test)

    @property
    def settings(self) -> dict[str, Any]:
        """What all runs share."""
        settings = {name: value for name, value in self.training.update_settings.items() if name not in _RUN_SETTINGS}
        settings.update(encoder=model_identity(self.args.encoder), batch_tokens=self.args.batch_tokens)
        settings.update(formalism=self.formalism, structure=self.structure)
        for split, bank in (("train", self.train), ("validation", self.validation), ("test", self.test)):
            settings[f"{split}_sentences"] = len(bank)
            settings[f"{split}_words"] = sum(len(to_sentence(*row, self.structure).words) for row in bank)
            settings[f"{split}_sha256"] = hashlib.sha256(json.dumps(bank).encode()).hexdigest()[:16]
        return settings

    def fit(self, frozen: bool, **changes: Any) -> dict[str, Any]:
        """Train one parser, and return its learning curve and the last epoch's test scores."""
        started, training = time.monotonic(), copy(self.training)
        for name, value in changes.items():
            setattr(training, name, value)
        set_seed(training.seed)
        sentences = [found for row in self.train if (found := to_sentence(*row, self.structure)).words]
        kind, shape = (Probe, PROBE) if frozen else (BiaffineParser, CEILING)
        parser = new_parser(kind, self.args.encoder, find_relations(sentences), self.formalism, self.structure, **shape)
        if isinstance(parser, Probe):
            parser.seen = self.frozen_states
            parser.train()  # which freezes the encoder, before the optimiser is built
        batches = make_batches(sentences, parser.word_encoder, self.args.batch_tokens, training.seed)
        collator = ParserCollator(parser.word_encoder, parser.config.relations)
        trainer = ParserTrainer(parser, training, collator, batches, {"validation": self.validation})
        trainer.train()
        history, metric = trainer.state.log_history, f"eval_validation_{METRICS[self.structure][0]}"
        return {
            "training_loss": [entry["loss"] for entry in history if "loss" in entry],
            "validation": [entry[metric] for entry in history if metric in entry],
            "test": score_parser(parser, self.test),
            "seconds": round(time.monotonic() - started),
        }


def _sample(bank: Bank, max_words: int | None, structure: str) -> Bank:
    """The same sentences whatever the seed, so that seeds differ in training alone."""
    if max_words is None:
        return bank
    sample, words = [], 0
    for row in random.Random(0).sample(bank, len(bank)):
        sample.append(row)
        words += len(to_sentence(*row, structure).words)
        if words >= max_words:
            return sample
    raise InputError(f"a sample of {max_words:,} words was asked for, and the files have {words:,}")


class Probe(BiaffineParser):
    """A parser over a frozen encoder, which therefore reads each sentence once. Probes of one encoder share `seen`."""

    seen: dict[tuple[int, ...], Tensor]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.eval().requires_grad_(False)
        return self

    def embed_words(self, input_ids: Tensor, word_ids: Tensor, shape_ids: Tensor) -> Tensor:
        keys = [
            tuple(torch.cat([pieces[words >= 0], words[words >= 0]]).tolist())
            for pieces, words in zip(input_ids, word_ids, strict=True)
        ]
        if new := [row for row, key in enumerate(keys) if key not in self.seen]:
            states = super().embed_words(input_ids[new], word_ids[new], shape_ids[new])
            for row, words in zip(new, states.cpu(), strict=True):
                self.seen[keys[row]] = words[: int(word_ids[row].max()) + 1].clone()
        return pad_sequence([self.seen[key] for key in keys], batch_first=True).to(input_ids.device)


def summarise(runs: Sequence[dict[str, Any]], structure: str) -> dict[str, Any]:
    """Test scores, seed by seed, of the ceiling and of the probe whose learning rate is best on validation."""
    ceilings = [run for run in runs if not run["settings"]["frozen"]]
    probes: dict[float, list[dict[str, Any]]] = {}
    for run in runs:
        if run["settings"]["frozen"]:
            probes.setdefault(run["settings"]["learning_rate"], []).append(run)
    curves = {rate: _mean_curve(group) for rate, group in probes.items()}
    best_rate = max(curves, key=lambda rate: curves[rate][-1])
    scores = {}
    for metric in (METRICS[structure][0], "exact_match", "unlabelled_exact_match"):
        ceiling, probe = ([run["test"][metric] for run in group] for group in (ceilings, probes[best_rate]))
        gaps = [low - high for high, low in zip(ceiling, probe, strict=True)]
        relative = [100 * gap / high for gap, high in zip(gaps, ceiling, strict=True)] if all(ceiling) else []
        scores[metric] = {"ceiling": ceiling, "probe": probe, "absolute_gap": gaps, "relative_gap": relative}
    return {
        "test": scores,
        "probe_learning_rate": best_rate,
        "probe_training_loss": _mean_curve(probes[best_rate], "training_loss"),
        "validation_curves": {"ceiling": _mean_curve(ceilings)} | {_probe(rate): curves[rate] for rate in curves},
    }


def format_results(results: dict[str, Any]) -> str:
    scores = table(
        ["test set", "ceiling", "probe", "absolute gap", "relative gap, %"],
        [[_NAMES[metric], *map(_mean_and_deviation, row.values())] for metric, row in results["test"].items()],
    )
    curves, chosen = results["validation_curves"], _probe(results["probe_learning_rate"])
    by_epoch = table(
        ["parser", f"validation {_NAMES[next(iter(results['test']))]}, epoch by epoch"],
        [[name, " ".join(f"{score:.1f}" for score in curve)] for name, curve in curves.items()],
    )
    verdict = _plateau(curves[chosen], results["probe_training_loss"])
    return f"{scores}\n\n{by_epoch}\n\nThe first table has the {chosen}. {verdict}\n"


def _plateau(curve: Sequence[float], losses: Sequence[float]) -> str:
    last = len(curve) // 3
    if last == 0:
        return "It had too few epochs to show a plateau."
    if losses[-1] > losses[0] / 2:
        return "Its training loss did not even halve, so a flat curve is no plateau: raise --probe_learning_rates."
    gain = curve[-1] - curve[-1 - last]
    verdict = "a plateau" if gain < _PLATEAU else "no plateau, so raise --probe_epochs or --probe_learning_rates"
    if gain <= -_PLATEAU:
        verdict = "it is past its best, so lower --probe_epochs"
    return f"Its score moved {gain:+.1f} points in the last {last} of its {len(curve)} epochs: {verdict}."


def _probe(rate: float) -> str:
    return f"probe at learning rate {rate:g}"


def _mean_curve(runs: Sequence[dict[str, Any]], key: str = "validation") -> list[float]:
    return [fmean(scores) for scores in zip(*(run[key] for run in runs), strict=True)]


def _mean_and_deviation(values: Sequence[float]) -> str:
    if not values:
        return "undefined"
    return f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")
