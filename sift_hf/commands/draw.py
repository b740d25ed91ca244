"""`sift-hf draw`: a text's graph as arcs over its words, in the terminal or as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..drawing.drawing import draw
from ..options import UsageError, option, parse_command, positional, switch
from ..preprocessing.output import refuse_existing


@dataclass
class DrawArguments:
    text: str = positional("A text.")
    text_pair: str | None = positional("The second text of a pair.", nargs="?")
    parser: list[str] | None = option(None, "As in training. Default: the model's parser, or dm.")
    model: str | None = option(None, "A finetuned model, to shade each node by its contribution to the prediction.")
    output: Path | None = option(None, "A new .svg file. Default: print.")
    overwrite: bool = switch("Replace --output if it exists.")

    def __post_init__(self) -> None:
        if self.output and self.output.suffix.lower() != ".svg":
            raise UsageError("--output must end in .svg")
        refuse_existing(self.output, self.overwrite)


def main(argv: Sequence[str]) -> None:
    args = parse_command(DrawArguments, argv, "sift-hf draw", __doc__)
    drawing = draw(args.text, text_pair=args.text_pair, parser=args.parser, model=args.model)
    if args.output:
        drawing.save(args.output)
    else:
        print(drawing)
