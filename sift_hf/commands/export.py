"""`sift-hf export`: save a model as ONNX, or SIFT-Light or the baseline as a stock classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..exporting.onnx_model import MODEL_FILE, export_onnx
from ..exporting.stock import export
from ..jobs.flags import UsageError, option, parse_command, positional


@dataclass
class ExportArguments:
    model: str = positional("A finetuned model's folder or Hub id.")
    output: Path | None = positional("A new or empty folder.", nargs="?")
    output_dir: Path | None = option(None, "The same, as a flag.")
    format: str = option("stock", "Default: stock, which needs no custom code.", choices=["stock", "onnx"])

    def __post_init__(self) -> None:
        if bool(self.output) == bool(self.output_dir):
            raise UsageError("name the output folder once")


def main(argv: Sequence[str]) -> None:
    args = parse_command(ExportArguments, argv, "sift-hf export", __doc__)
    folder = args.output or args.output_dir or Path()
    if args.format == "onnx":
        difference = export_onnx(args.model, folder)
        print(f"Saved {folder / MODEL_FILE}. On a sample, ONNX Runtime gives the model's logits to {difference:.1e}.")
    else:
        print(f"Saved a stock {export(args.model, folder)} in {folder}")
