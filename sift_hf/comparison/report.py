"""A comparison as one HTML page, which loads nothing and runs no script."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from .charts import Series, line_chart
from .examples import Example
from .results import Runs
from .wording import Wording


def html_report(results: Mapping[str, Any], runs: Runs, examples: Mapping[str, Sequence[Example]]) -> str:
    """`runs` and `examples` are those of the largest training size."""
    wording, systems = Wording(results), results["systems"]
    names = dict.fromkeys(name for settings in systems.values() for name in settings)
    rows = [[name, *(str(settings.get(name, "default")) for settings in systems.values())] for name in names]
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return Template(source, autoescape=True, trim_blocks=True, undefined=StrictUndefined).render(
        wording=wording,
        charts=list(_curves(wording, runs)),
        examples=examples,
        differing=[row for row in rows if len(set(row[1:])) > 1],
        shared=[row[:2] for row in rows if len(set(row[1:])) == 1],
    )


def _curves(wording: Wording, runs: Runs) -> Iterator[str]:
    parts, metric = wording.results["comparisons"], wording.results["metric"].replace("_", " ")
    by_size: dict[str, dict[float, list[float]]] = defaultdict(dict)
    for part in (part for part in parts if part["split"] == parts[0]["split"]):
        for name, found in part["systems"].items():
            by_size[name][part["train_size"]] = [score * wording.scale for score in found["by_seed"]]
    if len({part["train_size"] for part in parts}) > 1:
        yield line_chart(by_size, "training rows", metric, log_x=True)
    for key, name, scale in (("validation_by_epoch", metric, wording.scale), ("training_loss", "training loss", 1)):
        if series := _by_epoch(runs, key, scale):
            yield line_chart(series, f"epoch, with {parts[-1]['train_size']:,} training rows", name)


def _by_epoch(runs: Runs, key: str, scale: float) -> Series:
    return {
        name: {
            epoch: [value * scale for value in values]
            for epoch, values in enumerate(zip(*(run[key] for run in found), strict=True), start=1)
        }
        for name, found in runs.items()
        if all(run[key] for run in found)
    }
