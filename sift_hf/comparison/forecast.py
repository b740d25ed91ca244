"""How long the rest of a comparison will take."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from .systems import System

_VALIDATION_COST = 0.3  # of an example, against training on it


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
