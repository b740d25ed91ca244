"""From the runs' predictions to scores, differences and verdicts: the content of results.json."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from ...data.sources import TABLE_ARGUMENTS
from ...modeling.checkpoint_names import public_name
from ...modeling.prediction import REGRESSION
from ...options import join_command
from ...preprocessing.columns.label_cells import label_key
from ...preprocessing.columns.labels import LabelSet, read_labels
from ...training.finetuning.metrics import LOWER_IS_BETTER, TaskMetric, largest_difference
from ...training.finetuning.task_data import TaskData, group_rows
from .statistics import FoldScores, Scores, least_margin, margin_of_difference, margin_over_folds
from .systems import System

Runs = Mapping[str, Sequence[Mapping[str, Any]]]  # each system's, seed by seed

NO_DIFFERENCE = "no detectable difference"

_CONTROLS = {
    "shuffled": "with each graph's edges rewired at random",
    "edgeless": "without the graphs' edges",
    "chain": "with each word linked only to the next",
}
_NOT_IN_COMMAND = ("output_dir", "token", "hub_token", "do_train", "do_eval", "disable_tqdm")
_MODEL_FOLDER = "my-model"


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


def describe(system: System) -> str:
    """One line, for a reader who knows none of the systems' names."""
    if ready := system.args.model.ready_head:
        return f"The ready model {ready}, which needs no training: the rows only say which class is which."
    config = system.config
    encoder = public_name(system.args.model.model_name_or_path)
    if config.encoder_mode != "finetune":
        encoder = f"the frozen {encoder}" if config.encoder_mode == "frozen" else f"the word embeddings of {encoder}"
    line = config.variant_spec.summary.format(encoder=encoder)
    if config.has_graph_layers and config.graph_layer != "rgcn":
        line += f", with {config.graph_layer.upper()} layers, which read no edge labels"
    if config.graph_matching:
        line += ", mixed with a matcher that compares the two texts' graphs edge by edge"
    if config.graph_control == "edgeless" and config.variant_spec.has_matcher:
        return "A control: the matcher without the graphs' edges, so it has only the words and their order."
    if config.graph_control != "none":
        line += f"; a control, {_CONTROLS[config.graph_control]}"
    return line + "."


def complexity(system: System) -> tuple[Any, ...]:
    """Lower is simpler to train and to serve."""
    config = system.config
    mode = "frozen" if config.is_judge else config.encoder_mode if config.has_encoder else None
    encoder = [None, "static", "frozen", "finetune"].index(mode)
    runs_parser = config.needs_graphs or config.variant_spec.reads_parser_states
    is_trained = not system.args.model.ready_head
    return (
        is_trained,
        encoder,
        runs_parser,
        config.has_graph_layers + config.graph_matching,
        bool(system.args.model.graph_bank),
    )


def training_command(system: System) -> str:
    """In Python, if the comparison was given what no command line can hold."""
    options = {
        name: value for name, value in system.options.items() if name not in _NOT_IN_COMMAND and value is not None
    }
    options |= {"do_train": True, **({} if system.folds else {"do_eval": True}), "output_dir": _MODEL_FOLDER}
    objects = [name for name in options if name in (*TABLE_ARGUMENTS.values(), "callbacks") or callable(options[name])]
    if objects:
        arguments = (f"{name}={name if name in objects else repr(_plain(value))}" for name, value in options.items())
        return f"sift_hf.finetune({', '.join(arguments)})"
    return join_command(["sift-hf", "train", *(word for item in options.items() for word in _flag(*item))])


def _flag(name: str, value: Any) -> list[str]:
    value = _plain(value)
    if isinstance(value, list):
        return [f"--{name}", *([",".join(value)] if name == "label_column_name" else map(str, value))]
    return [f"--{name}"] if value is True else [f"--{name}", value if isinstance(value, str) else json.dumps(value)]


def _plain(value: Any) -> Any:
    """Paths as strings, and NumPy's numbers as Python's."""
    return json.loads(
        json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other))
    )
