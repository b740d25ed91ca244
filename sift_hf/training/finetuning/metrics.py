"""The tasks' metrics, as an `evaluate` module that needs no network."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from scipy import stats
from sklearn import metrics
from transformers import EvalPrediction

from ...data.glue import GlueTask
from ...modeling.errors import InputError
from ...modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL, decide
from ...preprocessing.columns.labels import LabelSet


def _correlation(measure: Callable[..., Any], gold: np.ndarray, predicted: np.ndarray) -> float:
    """Zero where it is undefined, as scikit-learn has it for Matthews'."""
    return measure(gold, predicted)[0] if np.ptp(gold) and np.ptp(predicted) else 0.0


_CLASSIFICATION = (SINGLE_LABEL, MULTI_LABEL)
# Each metric's function of (gold, predicted), and the kinds of task that it fits.
METRICS: dict[str, tuple[Callable[..., float], tuple[str, ...]]] = {
    "accuracy": (metrics.accuracy_score, _CLASSIFICATION),
    "f1": (partial(metrics.f1_score, zero_division=0), _CLASSIFICATION),
    "macro_f1": (partial(metrics.f1_score, average="macro", zero_division=0), _CLASSIFICATION),
    "micro_f1": (partial(metrics.f1_score, average="micro", zero_division=0), _CLASSIFICATION),
    "matthews_correlation": (metrics.matthews_corrcoef, (SINGLE_LABEL,)),
    "pearson": (partial(_correlation, stats.pearsonr), (REGRESSION,)),
    "pearsonr": (partial(_correlation, stats.pearsonr), (REGRESSION,)),
    "spearmanr": (partial(_correlation, stats.spearmanr), (REGRESSION,)),
    "mse": (metrics.mean_squared_error, (REGRESSION,)),
    "mae": (metrics.mean_absolute_error, (REGRESSION,)),
}
LOWER_IS_BETTER = ("mse", "mae")
_CORRELATIONS = ("matthews_correlation", "pearson", "pearsonr", "spearmanr")
_USUAL_METRICS = {
    SINGLE_LABEL: ("accuracy", "macro_f1"),
    MULTI_LABEL: ("accuracy", "macro_f1", "micro_f1"),
    REGRESSION: ("pearson", "spearmanr", "mse"),
}
_CLASS_SCORES = ("precision", "recall", "f1", "support")


def largest_difference(metric: str) -> float:
    """How far apart two scores can be."""
    if metric in LOWER_IS_BETTER:
        return np.inf
    return 2.0 if metric in _CORRELATIONS else 1.0


class TaskMetric(evaluate.Metric):
    """GLUE's metrics if `glue_metrics` names them; otherwise the usual ones for the labels, and each class's scores.

    `positive` is the class that binary F1 is about.
    """

    def __init__(
        self, labels: LabelSet, glue_metrics: Sequence[str] = (), extra: str | None = None, positive: int = 1
    ) -> None:
        if extra and (extra not in METRICS or labels.problem_type not in METRICS[extra][1]):
            raise InputError(f"--metric_name {extra} does not fit a {labels.problem_type.replace('_', ' ')} task")
        self.labels, self.glue_metrics, self.positive = labels, glue_metrics, positive
        self.names = [*(glue_metrics or _USUAL_METRICS[labels.problem_type]), *([extra] if extra else [])]
        self.main = extra or self.names[0]
        super().__init__(keep_in_memory=True)

    @property
    def all_names(self) -> list[str]:
        """Every key of the result."""
        if self.glue_metrics or self.labels.problem_type == REGRESSION:
            return [*self.names, "combined_score"] if len(self.glue_metrics) > 1 else self.names
        return self.names + [f"{name}_{label}" for label in self.labels.names for name in _CLASS_SCORES]

    def _info(self) -> evaluate.MetricInfo:
        kinds = {SINGLE_LABEL: Value("int64"), REGRESSION: Value("float64"), MULTI_LABEL: List(Value("int64"))}
        features = Features(dict.fromkeys(["predictions", "references"], kinds[self.labels.problem_type]))
        return evaluate.MetricInfo(description="The metrics of a SIFT task.", citation="", features=features)

    def _compute(self, predictions: Any, references: Any) -> dict[str, float]:
        gold, predicted = np.array(list(references)), np.array(list(predictions))
        scores = {name: self.score(name, gold, predicted) for name in self.names}
        if len(self.glue_metrics) > 1:
            scores["combined_score"] = float(np.mean([scores[name] for name in self.glue_metrics]))
        if not self.glue_metrics and self.labels.problem_type != REGRESSION:
            classes = range(len(self.labels.names))
            per_class = metrics.precision_recall_fscore_support(gold, predicted, labels=classes, zero_division=0)
            for index, label in enumerate(self.labels.names):
                for name, values in zip(_CLASS_SCORES, per_class, strict=True):
                    scores[f"{name}_{label}"] = float(values[index])
        return scores

    def score(self, name: str, gold: np.ndarray, predicted: np.ndarray) -> float:
        options: dict[str, Any] = {}
        if name == "f1":
            binary = self.labels.problem_type == SINGLE_LABEL and len(self.labels.names) == 2
            options = {"pos_label": self.positive} if binary else {"average": "macro"}
        return float(METRICS[name][0](gold, predicted, **options))

    def __call__(self, output: EvalPrediction) -> dict[str, float]:
        """The Trainer's `compute_metrics`."""
        logits, gold = np.asarray(output.predictions), np.asarray(output.label_ids)
        if not np.isfinite(logits).all():
            raise InputError("the model's outputs are not finite: training diverged, so lower the learning rate")
        references = gold if self.labels.problem_type == REGRESSION else gold.astype(int)
        return self.compute(predictions=decide(logits, self.labels.problem_type), references=references)


def task_metric(task: GlueTask | None, labels: LabelSet, metric_name: str | None) -> TaskMetric:
    positive = int(labels.encode(task.classes[1])) if task and task.classes else 1  # type: ignore[arg-type]
    return TaskMetric(labels, task.metrics if task else (), metric_name, positive)
