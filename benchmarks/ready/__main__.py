"""Fit the judge's priors from public data, with the controls and held-out heads that `benchmarks.judge` scores.

python -m benchmarks.ready DATA_FOLDER OUTPUT_FOLDER

tasks.py says which files the data folder needs. The encoders' outputs are kept in the output folder.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from sift_hf.inference.ready import ReadyHead

from ..judge.features import features_of
from ..judge.heads import CONTROLS, head_file
from ..judge.sets import SOURCES, Row
from .fitting import FittingSet, fit_head
from .tasks import NATURAL, TASKS, fitting_rows


def fit_heads(task: str, sets: dict[str, tuple[list[Row], float]], output: Path) -> Iterator[tuple[Path, ReadyHead]]:
    for control, graph_control in CONTROLS.items():
        fitting = {}
        for name, (rows, weight) in sets.items():
            features, _ = features_of(output, rows, graph_control or "none")
            fitting[name] = FittingSet(features, np.array([row.label for row in rows]), weight, name not in NATURAL)
        for without in [None, *(name for name in sets if name in SOURCES)]:
            kept = [one for name, one in fitting.items() if name != without]
            yield head_file(task, control, without), fit_head(TASKS[task], kept, with_evidence=bool(graph_control))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    args = parser.parse_args()
    torch.set_num_threads(1)
    rows = fitting_rows(args.data, args.output)
    for task in args.tasks:
        for path, head in fit_heads(task, rows[task], args.output):
            head.save(path)
            print(path.name, flush=True)


if __name__ == "__main__":
    main()
