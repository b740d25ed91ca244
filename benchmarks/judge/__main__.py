"""Classifiers of text pairs from few labels, side by side on the same rows: ROC AUC, calibration and training time.

python -m benchmarks.judge DATA_FOLDER OUTPUT_FOLDER

It needs `pip install sentence-transformers setfit`, and sets.py says which files the data folder needs.
Each result is a file of its own, so a run that is stopped goes on where it was, and several can share the work.
`--samples 0` only makes the tables of what there is.
"""

import argparse
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from .results import Cell, summarise
from .scoring import score_best
from .sets import SOURCES
from .splits import SAMPLES, SIZES, load_split
from .systems import SYSTEMS


def list_cells(args: argparse.Namespace) -> Iterator[Cell]:
    """One sample of everything comes before the second of anything."""
    for sample, size, name, system in product(range(1, args.samples + 1), args.sizes, args.sets, args.systems):
        fits_size = size > 0 if SYSTEMS[system].needs_labels else (size, sample) == (0, 1)
        if fits_size and (SOURCES[name].has_pairs or SYSTEMS[system].takes_single_texts):
            yield Cell(name, system, size, sample)


def run(cell: Cell, data: Path, output: Path) -> None:
    split, system = load_split(cell.set, data, output), SYSTEMS[cell.system]
    candidates = system.candidates(split, split.sample(cell.size, cell.sample), cell.sample)
    result = score_best(split, candidates, system.stops_early)
    unfinished = cell.path(output).with_suffix(".part")
    unfinished.write_text(json.dumps(cell._asdict() | result))
    unfinished.replace(cell.path(output))
    print(*cell, f"AUC {result['auc']:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--sets", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--sizes", nargs="+", type=int, choices=(0, *SIZES), default=(0, *SIZES))
    parser.add_argument("--samples", type=int, default=SAMPLES)
    args = parser.parse_args()
    torch.set_num_threads(1)  # so that seconds of the processor are those of one core
    for cell in list_cells(args):
        with suppress(Timeout), FileLock(cell.path(args.output).with_suffix(".lock"), timeout=0):
            if not cell.path(args.output).exists():
                run(cell, args.data, args.output)
    print(summarise(args.output))


if __name__ == "__main__":
    main()
