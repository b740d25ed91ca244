"""`sift-hf diff`: what changed in meaning between two texts or documents."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..diffing.diff import OUTPUT_SUFFIXES, Diff, diff
from ..jobs.options import UsageError, option, parse_command, positional, switch
from ..preprocessing.output import write_json
from ..ready.heads import SAME_MEANING
from ..reports.terminal import Terminal
from ._reporting import ReportArguments, exit_status, text_or_file


@dataclass
class DiffArguments(ReportArguments):
    old: str = positional("A text, or a text, Markdown, HTML, Word or PDF file.", metavar="OLD")
    new: str = positional("Its new version.", metavar="NEW")
    model: str = option(SAME_MEANING, f"A model of your own, or none for no download. Default: {SAME_MEANING}.")
    all: bool = switch("List the rewordings too, and shorten nothing.")
    show: str | None = option(
        None,
        "Default: passages, except that the JSON of two texts that are no files has edges.",
        choices=["passages", "edges"],
    )
    parser: list[str] | None = option(None, "For the edges, as in training. Default: dm.")

    def __post_init__(self) -> None:
        self.check_output(OUTPUT_SUFFIXES)
        if self.show == "edges" and self.suffix in (".html", ".md"):
            raise UsageError("the edges go to .svg or .json")


def main(argv: Sequence[str]) -> None:
    args = parse_command(DiffArguments, argv, "sift-hf diff", __doc__)
    with exit_status(args) as report_findings:
        old, new = text_or_file(args.old), text_or_file(args.new)
        if isinstance(old, Path) != isinstance(new, Path):
            file, other = (old, new) if isinstance(old, Path) else (new, old)
            raise UsageError(f"{file} is a file, and there is no file {other!r}: give two files, or two texts")
        model = None if args.model == "none" else args.model
        result = diff(old, new, model=model, parser=args.parser, encoding=args.encoding, **args.running)
        is_json = args.json or args.suffix == ".json"
        if args.show == "edges" or (args.show is None and is_json and isinstance(old, str)):
            _show_edges(result, args)
        elif args.output:
            result.save(args.output)
        elif args.json:
            json.dump(result.as_dict(), sys.stdout, indent=2)
            print()
        else:
            print(result.as_text(Terminal.of_output(), args.all))
        if args.to_label:
            args.write_pairs(result.judged_pairs, ("same", "changed"))
        report_findings(args.exit_code and result.has_changes)


def _show_edges(result: Diff, args: DiffArguments) -> None:
    if args.output is None:
        print(json.dumps(result.edges, indent=2) if args.json else result.edge_diff)
    elif args.suffix == ".svg":
        result.save(args.output)
    else:
        write_json(args.output, result.edges)
