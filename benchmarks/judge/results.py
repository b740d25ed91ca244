"""Where results are kept, and the tables made of them."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from sift_hf.hub.markdown import table

from .sets import ORDINARY, SOURCES
from .systems import SYSTEMS

_MEASURES = {
    "auc": "ROC AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "calibration_error": "Expected calibration error, in percent",
    "training_seconds": "Seconds of one core for training with the chosen settings, without loading",
}


class Cell(NamedTuple):
    set: str
    system: str
    size: int
    sample: int

    def path(self, output: Path) -> Path:
        return output / "results" / f"{self.set}.{self.system}.{self.size}.{self.sample}.json"


def _rows(results: list[dict[str, Any]], measure: str) -> Iterator[list[object]]:
    found: dict[tuple[int, str], dict[str, list[float]]] = {}
    for result in sorted(results, key=lambda result: (result["size"], list(SYSTEMS).index(result["system"]))):
        if result.get(measure) is not None:
            found.setdefault((result["size"], result["system"]), {}).setdefault(result["set"], []).append(
                result[measure]
            )
    for (size, system), samples in found.items():
        means = {name: fmean(values) for name, values in samples.items()}
        if means.keys() >= set(ORDINARY):
            means["mean"] = fmean(means[name] for name in ORDINARY)
        counts = sorted({len(values) for values in samples.values()})
        shown = [f"{means[name]:.1f}" if name in means else "" for name in _columns()]
        yield [size, system, *shown, " or ".join(map(str, counts))]


def _columns() -> list[str]:
    return [*ORDINARY, "mean", *(name for name in SOURCES if name not in ORDINARY)]


def summarise(output: Path) -> str:
    """Write all finished results to one file, without the rows' scores, and the tables of their means to another."""
    results = [json.loads(path.read_text()) for path in sorted(output.glob("results/*.json"))]
    lines = (json.dumps({name: value for name, value in result.items() if name != "scores"}) for result in results)
    (output / "results.jsonl").write_text("".join(f"{line}\n" for line in lines))
    header = ["labels", "system", *_columns(), "samples"]
    tables = "\n\n".join(f"{title}\n\n{table(header, _rows(results, name))}" for name, title in _MEASURES.items())
    (output / "tables.md").write_text(f"{tables}\n")
    return tables
