"""`sift-hf diff`: which edges of two texts' graphs are kept, changed or unmatched. It needs no trained model."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from ..diffing.diff import diff
from ..jobs.flags import names_a_file
from ..parsers import load_parser
from ..preprocessing.output import refuse_existing, write_json


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="sift-hf diff", description=__doc__)
    parser.add_argument("text", metavar="A", help="a text")
    parser.add_argument("text_pair", metavar="B", help="another")
    parser.add_argument("--parser", nargs="+", help="as in training; default: dm")
    destination = parser.add_mutually_exclusive_group()
    destination.add_argument("--json", action="store_true", help="print the edges as JSON")
    destination.add_argument("--output", type=Path, help="a new .svg file for the picture, or .json for the edges")
    parser.add_argument("--overwrite", action="store_true", help="replace --output if it exists")
    args = parser.parse_intermixed_args(argv)
    for text in filter(names_a_file, (args.text, args.text_pair)):
        parser.error(f"{text} is a file: give the text itself")
    if args.output and args.output.suffix.lower() not in (".svg", ".json"):
        parser.error("--output must end in .svg or .json")
    refuse_existing(args.output, args.overwrite)
    result = diff(args.text, args.text_pair, parser=load_parser(args.parser) if args.parser else None)
    if args.output is None:
        print(json.dumps(result.edges, indent=2) if args.json else result)
    elif args.output.suffix.lower() == ".svg":
        result.save(args.output)
    else:
        write_json(args.output, result.edges)
