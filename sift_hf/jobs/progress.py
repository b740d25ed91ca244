"""The Trainer's progress as one bar, and its logs as short lines."""

from collections.abc import Mapping, Sequence
from typing import Any

from tqdm.auto import tqdm
from transformers import ProgressCallback

from .console import print_above_bars


class Progress(ProgressCallback):
    """With `metrics`, each loss and evaluation that the Trainer logs gets a line. Without, the bar leaves no trace."""

    def __init__(self, description: str, metrics: Sequence[str] = ()) -> None:
        super().__init__()
        self.description, self.metrics = description, metrics

    def on_train_begin(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        self.current_step = state.global_step
        if state.is_world_process_zero:
            steps = {"initial": state.global_step, "total": state.max_steps, "unit": " steps"}
            self.training_bar = tqdm(desc=self.description, leave=bool(self.metrics), dynamic_ncols=True, **steps)

    def on_prediction_step(self, args: Any, state: Any, *_: Any, eval_dataloader: Any = None, **__: Any) -> None:
        self.prediction_bar: Any
        if state.is_world_process_zero:
            if self.prediction_bar is None:
                self.prediction_bar = tqdm(desc="Scoring", total=len(eval_dataloader), leave=False, delay=2)
            self.prediction_bar.update()

    def on_log(self, args: Any, state: Any, *_: Any, logs: Mapping[str, float], **__: Any) -> None:
        if self.training_bar is None or not self.metrics:
            return
        scores = {name: logs[f"eval_{name}"] for name in ("loss", *self.metrics) if f"eval_{name}" in logs}
        place = f"Step {state.global_step:,}, epoch {state.epoch:.3g}"
        if scores:
            print_above_bars(f"{place}: validation {list_scores(scores)}")
        elif "loss" in logs:
            print_above_bars(f"{place}: training loss {logs['loss']:.4f}")


def list_scores(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in scores.items())
