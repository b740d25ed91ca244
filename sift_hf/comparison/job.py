"""`compare`: train what is missing, then write the results."""

import gc
import logging
import os
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from ..finetuning.arguments import ARGUMENT_CLASSES
from ..finetuning.metrics import task_metric
from ..jobs.flags import from_options, read_recipe
from ..jobs.studies import STUDY_FORMAT_VERSION, StudyFolder, recorded_settings
from ..modeling.errors import InputError, at, excerpt
from ..preprocessing.output import write_json, write_text
from .arguments import ComparisonArguments
from .examples import find_examples
from .forecast import Forecast
from .report import html_report
from .results import Runs, compare_runs
from .run import train_once
from .systems import System, make_systems
from .wording import Wording

logger = logging.getLogger(__name__)

COMPARE_CLASSES = (ComparisonArguments, *ARGUMENT_CLASSES)


def compare(recipe: str | os.PathLike[str] | None = None, /, **options: Any) -> dict[str, Any]:
    """Run `sift-hf compare`. `options` are its flags, and win over those in a JSON `recipe`.

    `systems` may also be a dict of each system's name and options. Returns what it writes to results.json.
    """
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
        self.systems = make_systems(args.systems, options, _format_in_use(options["output_dir"]))
        first = self.systems[0]
        self.all_rows = len(first.data.splits["train"])
        if (self.sizes[-1] or 0) > self.all_rows:
            raise InputError(f"a sample of {self.sizes[-1]:,} is more than the {self.all_rows:,} training rows")
        self.metric = task_metric(first.args.data, first.data.labels)
        # Seed by seed, so that an interrupted comparison holds whole pairs.
        self.runs = {
            system.run_name(size, seed): (system, size, seed)
            for size in self.sizes
            for seed in self.seeds
            for system in self.systems
        }
        plan = {
            name: {**system.settings, "train_size": size or self.all_rows, "seed": seed}
            for name, (system, size, seed) in self.runs.items()
        }
        shared = {"rows_sha256": first.rows_hash, "metric": self.metric.main, "best_epoch": self.best_epoch}
        details = {name: system.details for name, (system, _, _) in self.runs.items()}
        self.study = StudyFolder(options["output_dir"], shared, plan, details)
        for system in self.systems:
            self.study.refuse_other_settings(
                f"{system.file_stem}.*", system.settings, system.details, free=("train_size", "seed")
            )

    def train(self) -> None:
        forecast, pending = Forecast(self.best_epoch), self.study.pending

        def announce() -> None:
            logger.info(forecast.describe(self.runs[name][:2] for name in self.study.pending))

        def on_pace(system: System, seconds: float) -> None:
            if system.name not in forecast.finished:
                forecast.first_steps[system.name] = seconds
                announce()

        for name in self.runs.keys() - pending:
            forecast.add_run(*self.runs[name][:2], self.study[name]["seconds"])
        for number, name in enumerate(pending, start=len(self.runs) - len(pending) + 1):
            system, size, seed = self.runs[name]
            logger.info("Run %d of %d: %s, seed %d.", number, len(self.runs), system.name, seed)
            if forecast.finished:
                announce()
            with at(f"system {excerpt(system.name)}, seed {seed}"):
                result = train_once(system, size, seed, self.best_epoch, partial(on_pace, system))
            self.study.add(name, result)
            forecast.add_run(system, size, result["seconds"])
            gc.collect()  # a Trainer holds its model and optimiser in reference cycles

    def report(self) -> dict[str, Any]:
        reference, *others = self.systems
        splits = reference.data.named("validation")
        results = {
            "format_version": STUDY_FORMAT_VERSION,
            **self.study.settings,
            "seeds": self.seeds,
            "systems": {system.name: system.settings for system in self.systems},
            "comparisons": [
                {
                    "train_size": size or self.all_rows,
                    **compare_runs(self.systems, self._finished(size), split, self.metric),
                }
                for size in self.sizes
                for split in splits
            ],
        }
        results["answer"] = Wording(results).answer
        largest = self._finished(self.sizes[-1])
        examples = {
            f"{system.name} and {reference.name}": find_examples(system, reference, largest, splits[0])
            for system in others
        }
        write_json(self.study.path / "results.json", results)
        write_text(self.study.path / "results.md", Wording(results).markdown())
        write_text(self.study.path / "report.html", html_report(results, largest, examples))
        return results

    def _finished(self, size: int | None) -> Runs:
        return {
            system.name: [self.study[system.run_name(size, seed)] for seed in self.seeds] for system in self.systems
        }


def _format_in_use(folder: str) -> int | None:
    """A study goes on with the models that it began with. Runs of format 1 do not name their format."""
    formats = (settings.get("checkpoint_format", 1) for settings in recorded_settings(folder) if "graphs" in settings)
    return min(formats, default=None)
