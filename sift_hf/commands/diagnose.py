"""`sift-hf diagnose`: score an NLI model on HANS and on the GLUE diagnostic set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..hub.markdown import table
from ..inference.loading import choose_device
from ..modeling.checkpoint_names import public_name
from ..modeling.errors import at
from ..options import UsageError, option, parse_command, positional, switch
from ..preprocessing.columns.access import split_names
from ..preprocessing.output import RESULTS_FORMAT_VERSION, refuse_existing, refuse_losses, write_json
from ..studies.diagnose import PHENOMENA, NliModel, read_set, score_hans, score_phenomena


@dataclass
class DiagnoseArguments:
    model: str = positional("An NLI model's folder or Hub id: one from sift-hf, or a stock one.")
    hans: Path | None = option(None, "heuristics_evaluation_set.txt, from github.com/tommccoy1/hans.")
    glue_diagnostic: Path | None = option(None, "diagnostic-full.tsv, from gluebenchmark.com/diagnostics.")
    sample: int | None = option(None, "Score a fixed random sample of this many rows of each.")
    labels: list[str] | None = option(None, "The model's classes in order, if its config does not name them.")
    parser: list[str] | None = option(None, "As in training. Default: the model's parser.")
    output: Path | None = option(None, "A new JSON file for the scores.")
    overwrite: bool = switch("Replace --output if it exists.")
    batch_size: int = option(32, "Examples in a batch.")
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if not (self.hans or self.glue_diagnostic):
            raise UsageError("give --hans, --glue_diagnostic or both")
        if self.batch_size < 1 or (self.sample is not None and self.sample < 1):
            raise UsageError("--batch_size and --sample must be at least 1")
        refuse_losses([self.output], [self.hans, self.glue_diagnostic, *(self.parser or ())])
        refuse_existing(self.output, self.overwrite)


def parse_arguments(argv: Sequence[str]) -> DiagnoseArguments:
    return parse_command(DiagnoseArguments, argv, "sift-hf diagnose", __doc__)


def main(argv: Sequence[str]) -> None:
    args = parse_arguments(argv)
    hans = args.hans and read_set(args.hans, ["heuristic"], args.sample)
    phenomena = args.glue_diagnostic and read_set(args.glue_diagnostic, PHENOMENA, args.sample)
    model = NliModel(args.model, split_names(args.labels), choose_device(args.device), args.parser, args.batch_size)
    scores: dict[str, list[dict[str, Any]]] = {}
    if hans:
        with at(args.hans):
            scores["hans"] = score_hans(hans, model(hans))
    if phenomena:
        with at(args.glue_diagnostic):
            predicted = model(phenomena)
        scores["glue_diagnostic"] = score_phenomena(phenomena, predicted, two_way=len(model.labels) == 2)
    print(
        "\n\n".join(table(list(rows[0]), [list(map(_cell, row.values())) for row in rows]) for rows in scores.values())
    )
    if args.output:
        about = {"format_version": RESULTS_FORMAT_VERSION, "model": public_name(args.model), "sample": args.sample}
        write_json(args.output, {**about, **scores})


def _cell(value: object) -> object:
    return f"{value:.1f}" if isinstance(value, float) else value
