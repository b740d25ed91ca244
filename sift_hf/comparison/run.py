"""Train one system with one seed, and keep its predictions but not its weights."""

import time
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import PrinterCallback, TrainerCallback

from ..finetuning.job import Finetuning, prepare_job
from ..finetuning.metrics import LOWER_IS_BETTER
from ..jobs.progress import Progress
from ..modeling.errors import visible
from ..modeling.prediction_labels import decide
from .systems import System

_TIMED_STEPS = 4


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

    def on_step_end(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        if state.global_step == 1:  # the first step is slower than the others
            self.warm_since = time.monotonic()
        elif state.global_step == min(1 + _TIMED_STEPS, state.max_steps):
            examples = (state.global_step - 1) * args.train_batch_size * args.gradient_accumulation_steps
            self.on_pace((time.monotonic() - self.warm_since) / examples)

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        if self.each_epoch:
            with torch.random.fork_rng(devices=[]):  # looking must not change the training
                self.epochs.append(_validate(self.job))
