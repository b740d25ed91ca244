"""`sift-hf export`: save SIFT-Light or the baseline as a stock classifier, which needs no custom code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..exporting import export
from ..jobs.flags import UsageError, option, parse_command, positional


@dataclass
class ExportArguments:
    model: str = positional("A finetuned model's folder or Hub id.")
    output: Path | None = positional("A new or empty folder.", nargs="?")
    output_dir: Path | None = option(None, "The same, as a flag.")

    def __post_init__(self) -> None:
        if bool(self.output) == bool(self.output_dir):
            raise UsageError("name the output folder once")


def main(argv: Sequence[str]) -> None:
    args = parse_command(ExportArguments, argv, "sift-hf export", __doc__)
    folder = args.output or args.output_dir or Path()
    print(f"Saved a stock {export(args.model, folder)} in {folder}")
