"""A comparison as one HTML page, which loads nothing and runs no script."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from .charts import Series, line_chart
from .examples import Example
from .results import Runs
from .wording import Wording

_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Does the graph help?</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: white; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: break-word; }}
h2 {{ margin-top: 2.2rem; }}
table {{ border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem 1.4rem .3rem 0; border-bottom: 1px solid #e2e6ea; }}
.wide {{ overflow-x: auto; }}
.chart {{ display: block; max-width: 780px; margin: 1rem 0; }}
.warning {{ border-left: 4px solid #e69f00; padding-left: .7rem; }}
article {{ border: 1px solid #e2e6ea; border-radius: 6px; padding: 0 1rem; margin: 1rem 0; }}
summary {{ cursor: pointer; font-weight: 600; margin: .5rem 0; }}
</style>
</head>
<body>
<h1>Does the graph help?</h1>
{body}
</body>
</html>
"""


def html_report(results: Mapping[str, Any], runs: Runs, examples: Mapping[str, Sequence[Example]]) -> str:
    """`runs` and `examples` are those of the largest training size."""
    wording = Wording(results)
    parts = [f"<p>{_tag('strong', wording.answer)}</p>", _tag("p", wording.method)]
    for part in results["comparisons"]:
        parts += [_tag("h2", wording.heading(part)), _table(*wording.differences(part)), _table(*wording.scores(part))]
        if warning := wording.warning(part):
            parts.append(f'<p class="warning">{escape(warning)}</p>')
    parts += [*_curves(wording, runs), *_examples(examples), *_settings(results["systems"])]
    return _PAGE.format(body="\n".join(parts))


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text))}</{name}>"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = ["".join(_tag("th", cell) for cell in header), *("".join(_tag("td", cell) for cell in row) for row in rows)]
    return f'<div class="wide"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>' if rows else ""


def _curves(wording: Wording, runs: Runs) -> Iterator[str]:
    parts, metric = wording.results["comparisons"], wording.results["metric"].replace("_", " ")
    yield _tag("h2", "Learning curves")
    yield _tag(
        "p", "Lines join the means, and each dot is a seed. A loss that still falls steeply asks for more epochs."
    )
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


def _examples(examples: Mapping[str, Sequence[Example]]) -> Iterator[str]:
    if examples:
        yield _tag("h2", "Where the systems differ")
        yield _tag("p", "These are the largest differences each way. They illustrate, and are no evidence for either.")
    for index, (title, found) in enumerate(examples.items()):
        yield f"<details{' open' * (index == 0)}>{_tag('summary', title)}"
        if not found:
            yield _tag("p", "Neither does better on any row.")
        for example in found:
            yield "<article>" + _tag("h3", f"Validation row {example.row + 1}: {example.better} does better")
            yield from (f'<p dir="auto">{escape(text[:2000])}{"…" * (len(text) > 2000)}</p>' for text in example.texts)
            answers = [(name, ", ".join(values)) for name, values in example.predictions.items()]
            yield _table(["label", example.gold], answers) + f'<div class="wide">{example.svg or ""}</div></article>'
        yield "</details>"


def _settings(systems: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    names = list(dict.fromkeys(name for settings in systems.values() for name in settings))
    rows = [[name, *(str(settings.get(name, "default")) for settings in systems.values())] for name in names]
    yield _tag("h2", "Settings") + _table(["differs", *systems], [row for row in rows if len(set(row[1:])) > 1])
    shared = [row[:2] for row in rows if len(set(row[1:])) == 1]
    yield f"<details>{_tag('summary', 'Shared by all systems')}{_table(['setting', 'value'], shared)}</details>"
