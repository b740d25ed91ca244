"""The paper's probing table, and the learning curves that say whether to trust it."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from ..modeling.hub_markdown import table
from ..parser_training.scores import METRICS

_NAMES = {
    "las": "LAS",
    "labelled_f1": "labelled F1",
    "exact_match": "labelled exact match",
    "unlabelled_exact_match": "unlabelled exact match",
}
_PLATEAU = 0.5  # points gained over the last third of the epochs


def summarise(runs: Sequence[dict[str, Any]], structure: str) -> dict[str, Any]:
    """Test scores, seed by seed, of the ceiling and of the probe whose learning rate is best on validation."""
    ceilings = [run for run in runs if not run["settings"]["frozen"]]
    probes: dict[float, list[dict[str, Any]]] = {}
    for run in runs:
        if run["settings"]["frozen"]:
            probes.setdefault(run["settings"]["learning_rate"], []).append(run)
    curves = {rate: _mean_curve(group) for rate, group in probes.items()}
    best_rate = max(curves, key=lambda rate: curves[rate][-1])
    scores = {}
    for metric in (METRICS[structure][0], "exact_match", "unlabelled_exact_match"):
        ceiling, probe = ([run["test"][metric] for run in group] for group in (ceilings, probes[best_rate]))
        gaps = [low - high for high, low in zip(ceiling, probe, strict=True)]
        relative = [100 * gap / high for gap, high in zip(gaps, ceiling, strict=True)] if all(ceiling) else []
        scores[metric] = {"ceiling": ceiling, "probe": probe, "absolute_gap": gaps, "relative_gap": relative}
    return {
        "test": scores,
        "probe_learning_rate": best_rate,
        "probe_training_loss": _mean_curve(probes[best_rate], "training_loss"),
        "validation_curves": {"ceiling": _mean_curve(ceilings)} | {_probe(rate): curves[rate] for rate in curves},
    }


def format_results(results: dict[str, Any]) -> str:
    scores = table(
        ["test set", "ceiling", "probe", "absolute gap", "relative gap, %"],
        [[_NAMES[metric], *map(_mean_and_deviation, row.values())] for metric, row in results["test"].items()],
    )
    curves, chosen = results["validation_curves"], _probe(results["probe_learning_rate"])
    by_epoch = table(
        ["parser", f"validation {_NAMES[next(iter(results['test']))]}, epoch by epoch"],
        [[name, " ".join(f"{score:.1f}" for score in curve)] for name, curve in curves.items()],
    )
    verdict = _plateau(curves[chosen], results["probe_training_loss"])
    return f"{scores}\n\n{by_epoch}\n\nThe first table has the {chosen}. {verdict}\n"


def _plateau(curve: Sequence[float], losses: Sequence[float]) -> str:
    last = len(curve) // 3
    if last == 0:
        return "It had too few epochs to show a plateau."
    if losses[-1] > losses[0] / 2:
        return "Its training loss did not even halve, so a flat curve is no plateau: raise --probe_learning_rates."
    gain = curve[-1] - curve[-1 - last]
    verdict = "a plateau" if gain < _PLATEAU else "no plateau, so raise --probe_epochs or --probe_learning_rates"
    if gain <= -_PLATEAU:
        verdict = "it is past its best, so lower --probe_epochs"
    return f"Its score moved {gain:+.1f} points in the last {last} of its {len(curve)} epochs: {verdict}."


def _probe(rate: float) -> str:
    return f"probe at learning rate {rate:g}"


def _mean_curve(runs: Sequence[dict[str, Any]], key: str = "validation") -> list[float]:
    return [fmean(scores) for scores in zip(*(run[key] for run in runs), strict=True)]


def _mean_and_deviation(values: Sequence[float]) -> str:
    if not values:
        return "undefined"
    return f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")
