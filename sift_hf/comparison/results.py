"""From the runs' predictions to scores, differences and verdicts: the content of results.json."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from ..finetuning.groups import group_rows
from ..finetuning.metrics import LOWER_IS_BETTER, TaskMetric, largest_difference
from ..finetuning.task_data import TaskData
from ..preprocessing.columns.labels import REGRESSION, LabelSet, label_key, read_labels
from .advice import complexity
from .statistics import FoldScores, Scores, least_margin, margin_of_difference, margin_over_folds
from .systems import System

Runs = Mapping[str, Sequence[Mapping[str, Any]]]  # each system's, seed by seed

NO_DIFFERENCE = "no detectable difference"


def gold_labels(data: TaskData, split: str) -> np.ndarray:
    labels = np.array([data.labels.encode(label) for label in read_labels(data.splits[split], data.label_column)])
    return labels if data.labels.problem_type == REGRESSION else labels.astype(int)


def predictions_of(run: Mapping[str, Any], split: str, labels: LabelSet) -> np.ndarray:
    """In the order of `labels`, since a run that began from a checkpoint has that one's order."""
    predicted = np.array(run["splits"][split]["predictions"])
    if labels.problem_type == REGRESSION:
        return predicted
    ids = np.array([list(map(label_key, labels.names)).index(label_key(name)) for name in run["labels"]])
    return predicted[:, ids.argsort()] if predicted.ndim == 2 else ids[predicted]


def compare_runs(
    systems: Sequence[System], runs: Runs, split: str, metric: TaskMetric, folds: Sequence[np.ndarray] = ()
) -> dict[str, Any]:
    """One training size on one validation set. In a cross-validation, `folds` has each row's for each seed."""
    gold, measure = gold_labels(systems[0].data, split), partial(metric.score, metric.main)
    groups = group_rows(systems[0].data, split)

    def score(predictions: list[np.ndarray]) -> Scores | FoldScores:
        if folds:
            return FoldScores.of(measure, gold, predictions, folds)
        return Scores.of(measure, gold, predictions, groups)

    def difference(system: Scores | FoldScores, reference: Scores | FoldScores) -> dict[str, Any]:
        return _difference(system, reference, metric.main, int(groups.max()) + 1)

    scores = {name: score([predictions_of(run, split, metric.labels) for run in found]) for name, found in runs.items()}
    guesses = [np.broadcast_to(_constant_guess(gold, metric), gold.shape)] * len(runs[systems[0].name])
    constant = score(guesses)
    has_learnt = {name: difference(found, constant)["verdict"] == "better" for name, found in scores.items()}
    means = {name: found.whole.mean() for name, found in scores.items()}
    by_score = sorted(means, key=means.__getitem__, reverse=metric.main not in LOWER_IS_BETTER)
    best = max(by_score, key=has_learnt.__getitem__)  # a higher mean that may be luck does not count

    def is_tied(name: str) -> bool:
        is_close = difference(scores[name], scores[best])["verdict"] == NO_DIFFERENCE
        return (means[name] == means[best] or is_close) and has_learnt[name] >= has_learnt[best]

    complexities = {system.name: complexity(system) for system in systems}
    tied = sorted(filter(is_tied, by_score), key=complexities.__getitem__)
    return {
        "split": split,
        "validation_rows": len(gold),
        "constant_guess": float(constant.whole[0]),
        "tied_for_best": tied,  # the simplest first
        "ranking": tied + [name for name in by_score if name not in tied],
        "systems": {
            name: {
                "mean": float(found.whole.mean()),
                "deviation": float(found.whole.std(ddof=1)) if len(found.whole) > 1 else None,
                "by_seed": found.whole.tolist(),
                "beats_constant_guess": has_learnt[name],
            }
            for name, found in scores.items()
        },
        "differences": [
            {"system": name, "reference": reference, **difference(scores[name], scores[reference])}
            for name, reference in _pairs(systems)
        ],
    }


def _constant_guess(gold: np.ndarray, metric: TaskMetric) -> np.ndarray:
    if metric.labels.problem_type == REGRESSION:
        return gold.mean()
    values, counts = np.unique(gold, axis=0, return_counts=True)
    return values[counts.argmax()]


def _pairs(systems: Sequence[System]) -> Iterator[tuple[str, str]]:
    """Each system against the first, and against any that is its control."""
    yield from ((system.name, systems[0].name) for system in systems[1:])
    for system, control in permutations(systems[1:], 2):
        if control.config.graph_control != "none" and system.settings == control.settings | {"graph_control": "none"}:
            yield system.name, control.name


def _difference(system: Scores | FoldScores, reference: Any, metric: str, examples: int) -> dict[str, Any]:
    mean = float((system.whole - reference.whole).mean())
    margin: float | None
    if isinstance(system, FoldScores):
        margin = margin_over_folds(system, reference)
    else:
        margin = margin_of_difference(system, reference)
    if margin is None:
        return {"mean": mean, "interval": None, "smallest_detectable": None, "verdict": "one seed cannot tell"}
    sign, limit = -1 if metric in LOWER_IS_BETTER else 1, largest_difference(metric)
    error_size = max(system.whole.mean(), reference.whole.mean()) if metric in LOWER_IS_BETTER else 1.0
    margin = max(margin, least_margin(examples, float(error_size)))
    interval = [max(mean - margin, -limit), min(mean + margin, limit)]
    verdict = NO_DIFFERENCE if abs(mean) <= margin else "better" if sign * mean > 0 else "worse"
    return {"mean": mean, "interval": interval, "smallest_detectable": min(margin, limit), "verdict": verdict}
