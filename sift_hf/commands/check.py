"""`sift-hf check`: is each sentence of a summary, or of an answer, supported by its source?"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..inference.ready import GROUNDED
from ..options import UsageError, option, parse_command, positional
from ..tasks.check.check import check
from ..tasks.reports import output_has_colour
from ._arguments import ReportArguments, texts_or_files

LABELS = ("supported", "unsupported")


@dataclass
class CheckArguments(ReportArguments):
    texts: list[str] = positional(
        "The source, or its passages, and last the summary: texts, files or - for standard input.",
        nargs="*",
        metavar="SOURCE SUMMARY",
    )
    question: str | None = option(None, "What was asked. A table's question or user_input column is found by itself.")
    file: Path | None = option(
        None, "A table with a source and a summary in each row. It goes on after an interruption."
    )
    text_column_names: list[str] | None = option(None, "With --file: the source's and the summary's. Default: guessed.")
    column_names: list[str] | None = option(None, "With --file: the columns of a table that has no header.")
    model: str = option(GROUNDED, f"A model of your own. Default: {GROUNDED}.")

    def __post_init__(self) -> None:
        if bool(self.texts) == bool(self.file) or len(self.texts) == 1:
            raise UsageError("give a source and a summary, or --file")
        if not self.file and (self.text_column_names or self.column_names):
            raise UsageError("--text_column_names and --column_names go with --file")
        if self.file and self.question:
            raise UsageError("with --file, each row has its own question, in a column named question")
        if self.file and self.json:
            raise UsageError("for a table as JSON, give --output NAME.jsonl")
        suffixes = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx") if self.file else (".html", ".json")
        self.check_output(suffixes, [self.file, *self.texts])


def main(argv: Sequence[str]) -> None:
    args = parse_command(CheckArguments, argv, "sift-hf check", __doc__)
    if args.file:
        from ._check_table import check_table  # Arrow takes a second to import

        args.exit_if(not check_table(args, LABELS))
    else:
        args.exit_if(not _check_one(args))


def _check_one(args: CheckArguments) -> bool:
    *passages, summary = texts_or_files(args.texts, args.literal)
    source = passages if len(passages) > 1 else passages[0]
    result = check(source, summary, args.question, model=args.model, encoding=args.encoding, **args.running)
    if args.output:
        result.save(args.output)
    else:
        print(json.dumps(result.as_dict(), indent=2) if args.json else result.as_text(output_has_colour()))
    if args.to_label:
        args.write_pairs(result.judged_pairs, LABELS)
    return result.supported
