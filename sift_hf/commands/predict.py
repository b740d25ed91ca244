"""`sift-hf predict`: label a text, a pair, or every row of a file."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..data.shards import Shards, source_identity
from ..data.sources import COLUMN_NAMES_HELP, ENCODING_HELP, read_text_table
from ..inference.classifier import ROWS_AT_ONCE, Classifier
from ..inference.loading import device_of_process, load_model
from ..inference.ready import READY_MODELS
from ..inference.tables import input_columns, predict_rows
from ..modeling.errors import at
from ..modeling.language import NOT_ENGLISH
from ..modeling.prediction import PRECISION_HELP, PRECISIONS, Prediction
from ..options import UsageError, option, parse_command, positional, switch
from ..preprocessing.output import refuse_existing, refuse_losses
from ..preprocessing.tables.writing import OUTPUT_SUFFIXES
from ._arguments import LITERAL_HELP, text_or_file
from ._tables import put_beside

logger = logging.getLogger(__name__)


@dataclass
class PredictArguments:
    model: str = positional(f"{', '.join(READY_MODELS)}, or a finetuned model's folder or Hub id.")
    text: list[str] = positional("A text, or the two of a pair.", nargs="*")
    file: Path | None = option(None, "A table, or a .txt file with one text a line; - is standard input.")
    output: Path | None = option(None, f"A new {', '.join(OUTPUT_SUFFIXES)} file. Default: print as TSV.")
    json: bool = switch("Print JSON: the added columns of a text or a pair, or a list of those for --file.")
    overwrite: bool = switch("Replace --output if it exists.")
    text_column_names: list[str] | None = option(None, "Default: those of training, or guessed from the names.")
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)
    parser: list[str] | None = option(None, "As in training. Default: the file's graph columns, or the model's parser.")
    literal: bool = switch(LITERAL_HELP)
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
        if self.json and self.output:
            raise UsageError("give --json or --output, not both")
        if self.batch_size < 1:
            raise UsageError("--batch_size must be at least 1")
        is_name = len(self.text) == 1 and bool(Path(self.text[0]).suffix) and not self.literal
        if is_name and isinstance(text_or_file(self.text[0], is_literal=False), Path):
            raise UsageError(f"{self.text[0]} is a file: give it as --file")
        if self.output and self.output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise UsageError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        refuse_losses([self.output], [self.file, *(self.parser or ())])
        refuse_existing(self.output, self.overwrite)


def main(argv: Sequence[str]) -> None:
    args = parse_command(PredictArguments, argv, "sift-hf predict", __doc__)
    options: dict[str, Any] = {"precision": args.precision, "parser": args.parser, "batch_size": args.batch_size}
    model = load_model(args.model, device=device_of_process(args.device), **options)
    table, text_columns = _read_input(args, model.config.text_columns)
    sources = [table._fingerprint, *map(source_identity, (args.model, *(args.parser or ())))]
    with Shards(args.output, ["predict", sources, args.text, text_columns, args.explain, args.precision]) as shards:
        if args.precision == "auto":
            logger.info("Predicting in %s.", model.predictor.precision_name)
        with at(args.file):
            columns = input_columns(model, table, text_columns, parses_anew=bool(args.parser))

            def compute(rows: range) -> list[dict[str, Any]]:
                return [_record(model, one, args) for one in predict_rows(model, table, columns, rows)]

            read = shards.run("Predicting", len(table), max(ROWS_AT_ONCE, args.batch_size), compute)
        if shards.is_main and args.json:
            records = list(chain.from_iterable(read()))
            print(json.dumps(records if args.file else records[0], indent=2))
        elif shards.is_main:
            added = _added_columns(model, chain.from_iterable(read()))
            put_beside(args.output, table, added, chain.from_iterable(read()))


def _record(model: Classifier, prediction: Prediction, args: PredictArguments) -> dict[str, Any]:
    """A file's blank row keeps its place, and gets no answer."""
    record = model.record(prediction, args.explain)
    is_blank = args.file and not "".join(prediction.example.texts).strip()
    return dict.fromkeys(record) if is_blank else record


def _added_columns(model: Classifier, records: Iterable[dict[str, Any]]) -> list[str]:
    """A flag that no row has is left out. One that some have gets a message too."""
    notes = {"truncated": f"were cut. {model.truncation_note}", "not_english": f"are not English. {NOT_ENGLISH}"}
    flagged: Counter[str] = Counter()
    count, names = 0, ["prediction"]
    for record in records:
        count, names = count + 1, list(record)
        flagged.update(flag for flag in notes if record.get(flag))
    for flag, rows in flagged.items():
        logger.warning("%s of %s rows %s", f"{rows:,}", f"{count:,}", notes[flag])
    return [name for name in names if name in flagged or name not in notes]


def _read_input(args: PredictArguments, trained_on: list[str] | None) -> tuple[Dataset, list[str]]:
    """The rows, and their text columns."""
    if args.file is None:
        texts = [text.encode(errors="replace").decode() for text in args.text]
        table = Dataset.from_dict({"text_pair" if i == 1 else f"text{i or ''}": [text] for i, text in enumerate(texts)})
        return table, table.column_names
    reading = args.text_column_names, args.encoding, args.column_names
    return read_text_table(args.file, *reading, trained_on, keeps_blank_rows=True)
