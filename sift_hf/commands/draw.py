"""`sift-hf draw`: a text's graph as arcs over its words, in the terminal or as SVG."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..drawing.drawing import draw
from ..parsers import load_parser
from ..preprocessing.output import refuse_existing


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="sift-hf draw", description=__doc__)
    parser.add_argument("text")
    parser.add_argument("text_pair", nargs="?", help="the second text of a pair")
    parser.add_argument("--parser", nargs="+", help="as in training; default: the model's parser, or dm")
    parser.add_argument("--model", help="a finetuned model, to shade each node by its contribution to the prediction")
    parser.add_argument("--output", type=Path, help="a new .svg file; default: print")
    parser.add_argument("--overwrite", action="store_true", help="replace --output if it exists")
    args = parser.parse_intermixed_args(argv)
    if args.output and args.output.suffix.lower() != ".svg":
        parser.error("--output must end in .svg")
    refuse_existing(args.output, args.overwrite)
    source = load_parser(args.parser) if args.parser else None
    drawing = draw(args.text, text_pair=args.text_pair, parser=source, model=args.model)
    if args.output:
        drawing.save(args.output)
    else:
        print(drawing)
