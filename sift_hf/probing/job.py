"""Train the ceiling and the probe on a graph bank, and compare them."""

import hashlib
import json
import logging
import random
import time
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from torch import Tensor
from transformers import set_seed

from ..jobs.changes import hash_model
from ..jobs.console import each_message_once
from ..jobs.studies import StudyFolder, model_identity
from ..modeling.checkpoint_migration import FORMAT_VERSIONS
from ..modeling.errors import InputError
from ..modeling.modeling_parser import BiaffineParser
from ..parser_training.examples import (
    ParserCollator,
    choose_structure,
    find_relations,
    make_batches,
    read_banks,
    to_sentence,
)
from ..parser_training.job import ParserTrainer
from ..parser_training.scores import METRICS, Bank, score_parser
from ..parser_training.students import new_parser
from ..preprocessing.output import write_json, write_text
from .arguments import ProbeArguments, ProbeTrainingArguments
from .parsers import CEILING, PROBE, Probe
from .table import format_results, summarise

logger = logging.getLogger(__name__)

# Each run records its own.
_RUN_SETTINGS = ("seed", "learning_rate", "head_learning_rate", "num_train_epochs")


def probe(args: ProbeArguments, training: ProbeTrainingArguments) -> dict[str, Any]:
    probing = Probing.read(args, training)
    plan, details = _plan(args, training), {**training.update_details, "encoder content": hash_model(args.encoder)}
    study = StudyFolder(training.output_dir, probing.settings, plan, dict.fromkeys(plan, details))
    with study, each_message_once():
        for name in study.pending:
            logger.info("Training %s", name)
            study.add(name, probing.fit(**study.plan[name]))
        results = summarise([study[name] for name in study.plan], probing.structure)
        about = {"format_version": FORMAT_VERSIONS["results"], "settings": study.settings}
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
