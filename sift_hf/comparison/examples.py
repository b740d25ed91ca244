"""The validation rows on which a system and its reference differ most, with their graphs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..drawing.drawing import draw, with_control
from ..finetuning.graphs import choose_graphs, with_graphs
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.labels import MULTI_LABEL, REGRESSION, LabelSet
from .results import Runs, gold_labels, predictions_of
from .systems import System

_EACH_WAY = 3
_MAX_DRAWN_NODES = 400


@dataclass
class Example:
    row: int
    better: str  # the system that does better on it
    texts: list[str]
    gold: str
    predictions: dict[str, list[str]]  # each system's, seed by seed
    svg: str | None


def find_examples(system: System, reference: System, runs: Runs, split: str) -> list[Example]:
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
        Example(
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
