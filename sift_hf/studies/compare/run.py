"""One system's run with one seed: its training, the time that it takes, and the joining of its folds."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import PrinterCallback, TrainerCallback, TrainerState, TrainingArguments

from ...modeling.errors import visible
from ...modeling.prediction import decide
from ...training.finetuning.job import Finetuning, prepare_job
from ...training.finetuning.metrics import LOWER_IS_BETTER
from ...training.trainer import Progress
from .systems import System

_TIMED_STEPS = 4

_VALIDATION_COST = 0.3  # of an example, against training on it


class Run(NamedTuple):
    system: System
    size: int | None
    seed: int
    fold: int | None

    def __str__(self) -> str:
        parts = [self.system.name, f"seed {self.seed}"]
        if self.size is not None:
            parts.insert(1, f"{self.size:,} rows")
        if self.fold is not None:
            parts.append(f"fold {self.fold + 1}")
        return ", ".join(parts)


def train_once(
    run: Run, title: str, is_first: bool, best_epoch: bool, on_pace: Callable[[float], None]
) -> dict[str, Any]:
    """`on_pace` gets the seconds that a training example takes, once a few steps have shown it."""
    started, system = time.monotonic(), run.system
    with TemporaryDirectory() as folder:
        bf16 = system.args.training.bf16
        args = system.arguments(
            run.fold, is_first, seed=run.seed, train_subsample=run.size, output_dir=folder, bf16=bf16
        )
        job = prepare_job(args)
        watcher = _Watcher(job, best_epoch or system.options.get("eval_strategy", "no") != "no", on_pace)
        job.trainer.add_callback(watcher)
        job.trainer.remove_callback(PrinterCallback)
        if job.trainer.pop_callback(Progress):
            job.trainer.add_callback(Progress(visible(title)))
        trained = job.solve()
        if job.config.has_encoder:
            trained = job.trainer.train().metrics
        epochs = watcher.epochs or [_validate(job)]
    curve = [next(iter(splits.values()))["scores"][job.metric.main] for splits in epochs]
    chosen = int(np.argmin(curve) if job.metric.main in LOWER_IS_BETTER else np.argmax(curve)) if best_epoch else -1
    return {
        "seconds": round(time.monotonic() - started, 1),
        "training_loss": [round(entry["loss"], 4) for entry in job.trainer.state.log_history if "loss" in entry],
        "validation_by_epoch": curve if watcher.epochs else None,
        "best_epoch": chosen + 1 if best_epoch else None,
        **{name: value for name, value in trained.items() if name.startswith("mix_")},
        "labels": list(job.data.labels.names),  # what the predictions' ids stand for
        "splits": epochs[chosen],
    }


def _validate(job: Finetuning) -> dict[str, dict[str, Any]]:
    splits = {}
    for name in job.data.named("validation"):
        output = job.trainer.predict(job.inputs[name])
        splits[name] = {
            "scores": {metric: output.metrics[f"test_{metric}"] for metric in job.metric.names},
            "predictions": _as_list(decide(output.predictions, job.data.labels.problem_type)),
        }
    return splits


def _as_list(predictions: np.ndarray) -> list[Any]:
    """Scores in the fewest digits that give their float32 back."""
    return [float(str(score)) for score in predictions] if predictions.dtype.kind == "f" else predictions.tolist()


class _Watcher(TrainerCallback):
    def __init__(self, job: Finetuning, each_epoch: bool, on_pace: Callable[[float], None]) -> None:
        self.job, self.each_epoch, self.on_pace = job, each_epoch, on_pace
        self.epochs: list[dict[str, dict[str, Any]]] = []

    def on_step_end(self, args: TrainingArguments, state: TrainerState, *_: Any, **__: Any) -> None:
        if state.global_step == 1:  # the first step is slower than the others
            self.warm_since = time.monotonic()
        elif state.global_step == min(1 + _TIMED_STEPS, state.max_steps):
            examples = (state.global_step - 1) * args.train_batch_size * args.gradient_accumulation_steps
            self.on_pace((time.monotonic() - self.warm_since) / examples)

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        if self.each_epoch:
            with torch.random.fork_rng(devices=[]):  # looking must not change the training
                self.epochs.append(_validate(self.job))


class Forecast:
    """Goes by each system's own pace, and by the others' until it has one."""

    def __init__(self, best_epoch: bool) -> None:
        self.best_epoch = best_epoch
        self.finished: dict[str, list[float]] = defaultdict(list)  # seconds for each example
        self.first_steps: dict[str, float] = {}

    def add_run(self, system: System, size: int | None, seconds: float) -> None:
        if system.config.has_encoder:  # a judge or a matcher takes seconds, which says nothing of the others
            self.finished[system.name].append(seconds / self._examples(system, size))

    def duration(self, runs: Iterable[tuple[System, int | None]]) -> str:
        paces = self.first_steps | {name: fmean(found) for name, found in self.finished.items()}
        usual = fmean(paces.values() or [0])
        times = [
            paces.get(system.name, usual) * self._examples(system, size) if system.config.has_encoder else 0
            for system, size in runs
        ]
        minutes = sum(times) / 60
        return f"{minutes / 60:.1f} hours" if minutes > 90 else f"{max(minutes, 0.1):.2g} minutes"

    def _examples(self, system: System, size: int | None) -> float:
        training, splits = system.args.training, system.data.splits
        rows, batch = size or system.training_rows, training.train_batch_size * training.gradient_accumulation_steps
        trained = training.max_steps * batch if training.max_steps > 0 else rows * training.num_train_epochs
        each_epoch = self.best_epoch or system.options.get("eval_strategy", "no") != "no"
        validated = sum(len(splits[name]) for name in system.data.named("validation")) / (system.folds or 1)
        return trained + _VALIDATION_COST * validated * (max(trained / rows, 1) if each_epoch else 1)


def join_folds(runs: Sequence[Mapping[str, Any]], folds: np.ndarray) -> dict[str, Any]:
    """One seed's runs as one, which predicts each row as the run that held it out did. `folds` has each row's."""
    remaining = [iter(run["splits"]["validation"]["predictions"]) for run in runs]
    curves = {
        key: [float(np.mean(values)) for values in zip(*(run[key] or [] for run in runs), strict=False)]
        for key in ("training_loss", "validation_by_epoch")
    }
    predictions = [next(remaining[fold]) for fold in folds]
    return {"labels": runs[0]["labels"], "splits": {"validation": {"predictions": predictions}}, **curves}
