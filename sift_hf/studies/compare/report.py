"""A comparison as one HTML page, which loads nothing and runs no script."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np

from ...drawing.drawing import draw, with_control
from ...modeling.prediction import MULTI_LABEL, REGRESSION
from ...preprocessing.columns.access import graph_column
from ...preprocessing.columns.labels import LabelSet
from ...tasks.reports import render
from ...training.finetuning.graphs import choose_graphs, with_graphs
from .results import Runs, gold_labels, predictions_of
from .systems import System
from .wording import Wording

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#808080", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 392, 14, 220

Series = Mapping[str, Mapping[float, Sequence[float]]]  # for each line and each x, the seeds' values

_EACH_WAY = 3
_MAX_DRAWN_NODES = 400


@dataclass
class Disagreement:
    row: int
    better: str  # the system that does better on it
    texts: list[str]
    gold: str
    predictions: dict[str, list[str]]  # each system's, seed by seed
    svg: str | None


def html_report(results: Mapping[str, Any], runs: Runs, examples: Mapping[str, Sequence[Disagreement]]) -> str:
    """`runs` and `examples` are those of the largest training size."""
    wording, systems = Wording(results), results["systems"]
    names = dict.fromkeys(name for settings in systems.values() for name in settings)
    rows = [[name, *(str(settings.get(name, "default")) for settings in systems.values())] for name in names]
    return render(
        "studies/compare/report.html.jinja",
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


def line_chart(series: Series, x_name: str, y_name: str, log_x: bool = False) -> str:
    """A line through each system's means, and a dot for each seed."""
    xs = sorted({x for line in series.values() for x in line})
    ticks = _ticks([y for line in series.values() for ys in line.values() for y in ys])
    stretch = math.log if log_x else float

    def across(x: float) -> float:
        span = stretch(xs[-1]) - stretch(xs[0])
        return _LEFT + 20 + (_RIGHT - _LEFT - 40) * ((stretch(x) - stretch(xs[0])) / span if span else 0.5)

    def up(y: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (y - ticks[0]) / (ticks[-1] - ticks[0])

    parts = [
        f'<path d="M{_LEFT} {up(y):.1f}H{_RIGHT}" stroke="var(--rule)"/>'
        + _text(f"{y:.6g}", _LEFT - 6, up(y) + 4, "end")
        for y in ticks
    ]
    parts += [_text(f"{x:,.0f}", across(x), _BOTTOM + 18) for x in xs[:: math.ceil(len(xs) / 8)]]
    parts.append(_text(x_name, (_LEFT + _RIGHT) / 2, _BOTTOM + 38))
    parts.append(f'<g transform="rotate(-90)">{_text(y_name, -(_TOP + _BOTTOM) / 2, 14)}</g>')
    legend = []
    for index, (name, line) in enumerate(series.items()):
        colour, shift = _COLOURS[index % len(_COLOURS)], 4 * (index - (len(series) - 1) / 2)
        means = " ".join(f"{across(x) + shift:.1f},{up(sum(ys) / len(ys)):.1f}" for x, ys in sorted(line.items()))
        parts.append(f'<polyline points="{means}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [
            f'<circle cx="{across(x) + shift:.1f}" cy="{up(y):.1f}" r="2.5" fill="{colour}" fill-opacity="0.6"/>'
            for x, ys in line.items()
            for y in ys
        ]
        legend.append(f'<span><b style="color: {colour}">●</b> {escape(name)}</span>')
    title = f"<title>{escape(y_name)} by {escape(x_name)}</title>"
    svg = f'<svg viewBox="0 0 400 266" role="img" font-size="13" fill="currentColor">{title}{"".join(parts)}</svg>'
    return f"<figure>{svg}<figcaption>{''.join(legend)}</figcaption></figure>"


def _text(content: str, x: float, y: float, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(content)}</text>'


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers, evenly spaced, that enclose the values."""
    low, high = min(values), max(values)
    rough = (high - low) / 5 if high - low > 1e-9 else 1.0
    step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    return [index * step for index in range(math.floor(low / step), math.floor(high / step) + 2)]


def find_examples(system: System, reference: System, runs: Runs, split: str) -> list[Disagreement]:
    """As many in favour of each, where there are so many."""
    data = system.data
    gold = gold_labels(data, split)
    predicted = {
        one.name: np.array([predictions_of(run, split, data.labels) for run in runs[one.name]])
        for one in (reference, system)
    }
    errors = {name: _errors(values, gold, data.labels) for name, values in predicted.items()}
    gains = errors[reference.name] - errors[system.name]
    rows = [int(row) for way in (gains, -gains) for row in np.argsort(-way, kind="stable")[:_EACH_WAY] if way[row] > 0]
    pictures = _pictures(system if system.config.needs_graphs else reference, split, rows)
    return [
        Disagreement(
            row,
            system.name if gains[row] > 0 else reference.name,
            [data.splits[split][row][column] for column in data.text_columns],
            _name(gold[row], data.labels),
            {name: [_name(value, data.labels) for value in values[:, row]] for name, values in predicted.items()},
            picture,
        )
        for row, picture in zip(rows, pictures, strict=True)
    ]


def _errors(predicted: np.ndarray, gold: np.ndarray, labels: LabelSet) -> np.ndarray:
    """Each row's mean error over the seeds."""
    errors = np.abs(predicted - gold) if labels.problem_type == REGRESSION else predicted != gold
    return errors.reshape(len(predicted), len(gold), -1).mean(axis=(0, 2))


def _name(value: Any, labels: LabelSet) -> str:
    if labels.problem_type == MULTI_LABEL:
        return " + ".join(name for name, chosen in zip(labels.names, value, strict=True) if chosen) or "(none)"
    return f"{value:.2f}" if labels.problem_type == REGRESSION else labels.names[value]


def _pictures(system: System, split: str, rows: Sequence[int]) -> list[str | None]:
    if not rows or split not in system.data.needing_graphs(system.config):
        return [None] * len(rows)
    data = replace(system.data, splits={split: system.data.splits[split].select(rows)})
    args = system.args
    source = choose_graphs(args.source.parser, args.model, system.config, data, system.conventions.bundled_parser)
    data = with_graphs(data, source, system.config, args.training.distributed_state)
    pictures = []
    for row in data.splits[split]:
        texts, given = ([row[name(column)] for column in data.text_columns] for name in (str, graph_column))
        graphs = [
            with_control(system.config.graph_control, text, graph, range(len(graph["starts"])))
            for text, graph in zip(texts, given, strict=True)
        ]
        pair = {"text_pair": texts[1], "graph_pair": graphs[1]} if len(texts) == 2 else {}
        is_small = sum(len(graph["starts"]) for graph in graphs) <= _MAX_DRAWN_NODES
        pictures.append(draw(texts[0], graphs[0], **pair).svg if is_small else None)
    return pictures
