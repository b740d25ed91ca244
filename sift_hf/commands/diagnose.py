"""`sift-hf diagnose`: score an NLI model on HANS and on the GLUE diagnostic set."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.text_columns import split_names
from ..diagnostics.nli_model import NliModel
from ..diagnostics.sets import PHENOMENA, read_set, score_hans, score_phenomena
from ..inference import choose_device
from ..modeling.errors import at
from ..modeling.markdown import public_name, table
from ..preprocessing.output import refuse_existing, write_json

DIAGNOSIS_FORMAT_VERSION = 1


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sift-hf diagnose", description=__doc__)
    parser.add_argument("model", help="an NLI model's folder or Hub id: one from sift-hf, or a stock one")
    parser.add_argument("--hans", type=Path, help="heuristics_evaluation_set.txt, from github.com/tommccoy1/hans")
    parser.add_argument("--glue_diagnostic", type=Path, help="diagnostic-full.tsv, from gluebenchmark.com/diagnostics")
    parser.add_argument("--sample", type=int, help="score a fixed random sample of this many rows of each")
    parser.add_argument("--labels", nargs="+", help="the model's classes in order, if its config does not name them")
    parser.add_argument("--parser", nargs="+", help="as in training; default: the model's parser")
    parser.add_argument("--output", type=Path, help="a new JSON file for the scores")
    parser.add_argument("--overwrite", action="store_true", help="replace --output if it exists")
    parser.add_argument("--batch_size", type=int, default=32)
    parser.add_argument("--device", help="default: an accelerator if there is one")
    args = parser.parse_args(argv)
    if not (args.hans or args.glue_diagnostic):
        parser.error("give --hans, --glue_diagnostic or both")
    if args.batch_size < 1 or (args.sample is not None and args.sample < 1):
        parser.error("--batch_size and --sample must be at least 1")
    refuse_existing(args.output, args.overwrite)
    return args


def main(argv: Sequence[str]) -> None:
    args = parse_arguments(argv)
    hans = args.hans and read_set(args.hans, ["heuristic"], args.sample)
    phenomena = args.glue_diagnostic and read_set(args.glue_diagnostic, PHENOMENA, args.sample)
    model = NliModel(args.model, split_names(args.labels), choose_device(args.device))
    scores: dict[str, list[dict[str, Any]]] = {}
    if hans:
        with at(args.hans):
            scores["hans"] = score_hans(hans, model(hans, args.parser, args.batch_size))
    if phenomena:
        with at(args.glue_diagnostic):
            predicted = model(phenomena, args.parser, args.batch_size)
        scores["glue_diagnostic"] = score_phenomena(phenomena, predicted, two_way=len(model.labels) == 2)
    print(
        "\n\n".join(table(list(rows[0]), [list(map(_cell, row.values())) for row in rows]) for rows in scores.values())
    )
    if args.output:
        about = {"format_version": DIAGNOSIS_FORMAT_VERSION, "model": public_name(args.model), "sample": args.sample}
        write_json(args.output, {**about, **scores})


def _cell(value: object) -> object:
    return f"{value:.1f}" if isinstance(value, float) else value
