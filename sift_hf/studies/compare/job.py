"""`compare`: train what is missing, then write the results."""

import gc
import logging
import os
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from ...console import each_message_once
from ...modeling.errors import InputError, at, excerpt
from ...preprocessing.output import RESULTS_FORMAT_VERSION, write_json, write_text
from ...training.arguments import describe_bf16
from ...training.finetuning.arguments import ARGUMENT_CLASSES, pop_tables
from ...training.finetuning.metrics import task_metric
from ...training.finetuning.splitting import Splitter
from ...training.flags import from_options, read_recipe
from ...training.study_folders import StudyFolder
from ...training.trainer import list_scores
from .report import find_examples, html_report
from .results import Runs, compare_runs, describe, training_command
from .run import Forecast, Run, join_folds, train_once
from .systems import ComparisonArguments, System, make_systems
from .wording import Wording

logger = logging.getLogger(__name__)


COMPARE_CLASSES = (ComparisonArguments, *ARGUMENT_CLASSES)


def compare(recipe: str | os.PathLike[str] | None = None, /, **options: Any) -> dict[str, Any]:
    """Run `sift-hf compare`.

    Args:
        recipe: A JSON file of options.
        options: The command's flags, which win over the recipe's. `systems` may also be a dict of each system's name
            and options, and `train_dataset` and `eval_dataset` are as in `finetune`.

    Returns:
        What it writes to results.json.
    """
    with each_message_once():
        comparison = Comparison({**(read_recipe(Path(recipe), COMPARE_CLASSES) if recipe else {}), **options})
        with comparison.study:
            comparison.train()
            return comparison.report()


class Comparison:
    def __init__(self, options: dict[str, Any]) -> None:
        """Check every system and its rows, before any is trained."""
        own = {item.name: options.pop(item.name) for item in fields(ComparisonArguments) if item.name in options}
        [args] = from_options([ComparisonArguments], own)
        if not options.get("output_dir"):
            raise InputError("--output_dir is required")
        if args.train_sizes and options.get("train_subsample"):
            raise InputError("give --train_sizes or --train_subsample, not both")
        self.seeds, self.best_epoch = list(args.seeds), args.best_epoch
        self.sizes = sorted(args.train_sizes or []) or [options.get("train_subsample")]
        options.update(pop_tables(options))  # converted once, and not for each run
        self.systems = make_systems(args.systems, options, args.folds)
        first = self.systems[0]
        self.all_rows = first.training_rows
        self.fold_numbers: Sequence[int | None] = range(args.folds) if args.folds else [None]
        splitter = Splitter(first.data, first.conventions)
        self.folds = [splitter.assign_folds(args.folds, seed) for seed in self.seeds] if args.folds else []
        if (self.sizes[-1] or 0) > self.all_rows:
            raise InputError(f"a sample of {self.sizes[-1]:,} is more than the {self.all_rows:,} training rows")
        self.metric = task_metric(first.args.source.task, first.data.labels, first.args.labels.metric_name)
        # Seed by seed, so that an interrupted comparison holds whole pairs.
        self.runs = {
            system.run_name(size, seed, fold): Run(system, size, seed, fold)
            for size in self.sizes
            for seed in self.seeds
            for fold in self.fold_numbers
            for system in self.systems
        }
        plan = {
            name: {**system.settings, "train_size": size or self.all_rows, "seed": seed}
            for name, (system, size, seed, _) in self.runs.items()
        }
        shared = {"rows_sha256": first.rows_hash, "metric": self.metric.main, "best_epoch": self.best_epoch}
        if args.folds:
            shared["folds"] = args.folds
        details = {name: run.system.details for name, run in self.runs.items()}
        self.study = StudyFolder(options["output_dir"], shared, plan, details)
        for system in self.systems:
            self.study.refuse_other_settings(
                f"{system.file_stem}.*", system.settings, system.details, free=("train_size", "seed")
            )

    def train(self) -> None:
        forecast, pending = Forecast(self.best_epoch), self.study.pending

        def time_left() -> str:
            return forecast.duration(self.runs[name][:2] for name in self.study.pending)

        def on_pace(system: System, seconds: float) -> None:
            is_first_guess = not (forecast.finished or forecast.first_steps)
            forecast.first_steps.setdefault(system.name, seconds)
            if is_first_guess:
                logger.info("Expect about %s for the unfinished runs.", time_left())

        for system in (self.runs[name].system for name in pending):
            if system.args.training.chose_bf16 and system.config.has_encoder:
                logger.info(describe_bf16(system.args.training))
                break
        for name in self.runs.keys() - pending:
            forecast.add_run(*self.runs[name][:2], self.study[name]["seconds"])
        for number, name in enumerate(pending, start=len(self.runs) - len(pending) + 1):
            run = self.runs[name]
            title = f"Run {number} of {len(self.runs)} ({run})"
            with at(f"system {excerpt(run.system.name)}, seed {run.seed}"):
                result = train_once(run, title, name == pending[0], self.best_epoch, partial(on_pace, run.system))
            self.study.add(name, result)
            forecast.add_run(run.system, run.size, result["seconds"])
            score = {self.metric.main: next(iter(result["splits"].values()))["scores"][self.metric.main]}
            left = f" About {time_left()} to go." if forecast.finished and name != pending[-1] else ""
            logger.info("%s: %s.%s", title, list_scores(score), left)
            gc.collect()  # a Trainer holds its model and optimiser in reference cycles

    def report(self) -> dict[str, Any]:
        reference, *others = self.systems
        splits = reference.data.named("validation")
        results = {
            "format_version": RESULTS_FORMAT_VERSION,
            **self.study.settings,
            "seeds": self.seeds,
            "systems": {system.name: system.settings for system in self.systems},
            "comparisons": [
                {
                    "train_size": size or self.all_rows,
                    **compare_runs(self.systems, self._finished(size), split, self.metric, self.folds),
                }
                for size in self.sizes
                for split in splits
            ],
        }
        results["descriptions"] = {system.name: describe(system) for system in self.systems}
        wording = Wording(results)
        [chosen] = [system for system in self.systems if system.name == wording.recommended]
        results["answer"] = wording.answer
        results["recommendation"] = {"system": chosen.name, "command": training_command(chosen)}
        largest = self._finished(self.sizes[-1])
        examples = {
            f"{system.name} and {reference.name}": find_examples(system, reference, largest, splits[0])
            for system in others
        }
        write_json(self.study.path / "results.json", results)
        write_text(self.study.path / "results.md", wording.markdown())
        write_text(self.study.path / "report.html", html_report(results, largest, examples))
        return results

    def _finished(self, size: int | None) -> Runs:
        def of_seed(system: System, index: int) -> dict[str, Any]:
            runs = [self.study[system.run_name(size, self.seeds[index], fold)] for fold in self.fold_numbers]
            return join_folds(runs, self.folds[index]) if self.folds else runs[0]

        return {system.name: [of_seed(system, index) for index in range(len(self.seeds))] for system in self.systems}
