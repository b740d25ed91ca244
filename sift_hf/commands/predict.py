"""`sift-hf predict`: label a text, a pair, or every row of a file."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset

from ..data.sources import COLUMN_NAMES_HELP, ENCODING_HELP
from ..data.text_tables import read_text_table
from ..jobs.flags import UsageError, names_a_file, option, parse_command, positional, switch
from ..modeling.cpu_precision import PRECISION_HELP, PRECISIONS
from ..modeling.errors import at, visible
from ..prediction.classifier import load_model
from ..prediction.inference import choose_device, finetuned_config
from ..prediction.tables import cache_graphs, predict_rows
from ..preprocessing.output import refuse_existing
from ..preprocessing.tables.writing import OUTPUT_SUFFIXES, delimited_lines, write_table

logger = logging.getLogger(__name__)


@dataclass
class PredictArguments:
    model: str = positional("A finetuned model's folder or Hub id.")
    text: list[str] = positional("A text, or the two of a pair.", nargs="*")
    file: Path | None = option(None, "A table, or a .txt file with one text a line.")
    output: Path | None = option(None, f"A new {', '.join(OUTPUT_SUFFIXES)} file. Default: print as TSV.")
    overwrite: bool = switch("Replace --output if it exists.")
    text_column_names: list[str] | None = option(None, "Default: those of training, or guessed from the names.")
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)
    parser: list[str] | None = option(None, "As in training. Default: the file's graph columns, or the model's parser.")
    explain: bool = switch("Add the edges, nodes or words behind each prediction.")
    precision: str | None = option(None, f"{PRECISION_HELP} Default: the checkpoint's.", choices=PRECISIONS)
    batch_size: int = option(32, "Examples in a batch.")
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if bool(self.text) == bool(self.file):
            raise UsageError("give either a text or --file")
        for name in ("text_column_names", "encoding", "column_names"):
            if getattr(self, name) and not self.file:
                raise UsageError(f"--{name} goes with --file")
        if self.batch_size < 1:
            raise UsageError("--batch_size must be at least 1")
        if len(self.text) == 1 and names_a_file(self.text[0]):
            raise UsageError(f"{self.text[0]} is a file: give it as --file")
        if self.output and self.output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise UsageError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        refuse_existing(self.output, self.overwrite)


def main(argv: Sequence[str]) -> None:
    args = parse_command(PredictArguments, argv, "sift-hf predict", __doc__)
    device, config = choose_device(args.device), finetuned_config(args.model)
    table, text_columns = _read_input(args, config.text_columns)
    model = load_model(
        args.model, device=device, precision=args.precision, parser=args.parser, batch_size=args.batch_size
    )
    if args.precision == "auto":
        logger.info("Predicting in %s.", model.predictor.precision.name)
    if args.file:
        cache_graphs(model)
    with at(args.file):
        predictions = predict_rows(model, table, text_columns, parses_anew=bool(args.parser))
        records = [model.record(prediction, args.explain) for prediction in predictions]
    added = {name: [record[name] for record in records] for name in (records[0] if records else ["prediction"])}
    if truncated := sum(added.get("truncated", [])):
        logger.warning("%s of %s rows were cut. %s", f"{truncated:,}", f"{len(table):,}", model.truncation_note)
    else:
        added.pop("truncated", None)
    while added.keys() & set(table.column_names):
        added = {f"new_{name}": values for name, values in added.items()}
    columns = [*table.column_names, *added]
    output = ([*row.values(), *values] for row, *values in zip(table, *added.values(), strict=True))
    if args.output:
        write_table(args.output, columns, output)
    else:
        sys.stdout.writelines(map(visible, delimited_lines(columns, output, "\t")))


def _read_input(args: PredictArguments, trained_on: list[str] | None) -> tuple[Dataset, list[str]]:
    """The rows, and their text columns."""
    if args.file is None:
        texts = [text.encode(errors="replace").decode() for text in args.text]
        table = Dataset.from_dict({"text_pair" if i == 1 else f"text{i or ''}": [text] for i, text in enumerate(texts)})
        return table, table.column_names
    return read_text_table(args.file, args.text_column_names, args.encoding, args.column_names, trained_on)
