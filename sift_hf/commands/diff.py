"""`sift-hf diff`: which edges of two texts' graphs are kept, changed or unmatched. It needs no trained model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..diffing.diff import diff
from ..jobs.flags import UsageError, names_a_file, option, parse_command, positional, switch
from ..preprocessing.output import refuse_existing, write_json


@dataclass
class DiffArguments:
    text: str = positional("A text.", metavar="A")
    text_pair: str = positional("Another.", metavar="B")
    parser: list[str] | None = option(None, "As in training. Default: dm.")
    json: bool = switch("Print the edges as JSON.")
    output: Path | None = option(None, "A new .svg file for the picture, or .json for the edges.")
    overwrite: bool = switch("Replace --output if it exists.")

    def __post_init__(self) -> None:
        for text in filter(names_a_file, (self.text, self.text_pair)):
            raise UsageError(f"{text} is a file: give the text itself")
        if self.output and self.json:
            raise UsageError("give --json or --output, not both")
        if self.output and self.output.suffix.lower() not in (".svg", ".json"):
            raise UsageError("--output must end in .svg or .json")
        refuse_existing(self.output, self.overwrite)


def main(argv: Sequence[str]) -> None:
    args = parse_command(DiffArguments, argv, "sift-hf diff", __doc__)
    result = diff(args.text, args.text_pair, parser=args.parser)
    if args.output is None:
        print(json.dumps(result.edges, indent=2) if args.json else result)
    elif args.output.suffix.lower() == ".svg":
        result.save(args.output)
    else:
        write_json(args.output, result.edges)
