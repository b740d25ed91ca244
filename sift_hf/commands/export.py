"""`sift-hf export`: save a model as ONNX, or SIFT-Light or the baseline as a stock classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..inference.checkpoints import save_checkpoint
from ..inference.export_cards import write_licences
from ..inference.onnx.export import export_onnx
from ..inference.stock_export import export
from ..options import UsageError, option, parse_command, positional
from ..preprocessing.output import refuse_unless_empty


@dataclass
class ExportArguments:
    model: str = positional("A ready model, or a finetuned one's folder or Hub id.")
    output: Path | None = positional("A new or empty folder.", nargs="?")
    output_dir: Path | None = option(None, "The same, as a flag.")
    format: str = option(
        "stock",
        "Default: stock, which needs no custom code. checkpoint is for a ready model.",
        choices=["stock", "onnx", "checkpoint"],
    )
    precision: str = option("float32", "Of a judge's or a matcher's encoders in ONNX.", choices=["float32", "int8"])

    def __post_init__(self) -> None:
        if bool(self.output) == bool(self.output_dir):
            raise UsageError("name the output folder once")
        if self.precision == "int8" and self.format != "onnx":
            raise UsageError("--precision goes with --format onnx")


def main(argv: Sequence[str]) -> None:
    args = parse_command(ExportArguments, argv, "sift-hf export", __doc__)
    folder = args.output or args.output_dir or Path()
    if args.format == "onnx":
        difference = export_onnx(args.model, folder, args.precision == "int8")
        print(f"Saved {folder}. On a sample, ONNX Runtime gives the model's answers to {difference:.1e}.")
    elif args.format == "checkpoint":
        refuse_unless_empty(folder)
        save_checkpoint(args.model, folder)
        write_licences(folder)
        print(f"Saved a checkpoint in {folder}")
    else:
        print(f"Saved a stock {export(args.model, folder)} in {folder}")
