"""--to_label, which takes `diff`, `check` and `duplicates` from no labels to a few."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..jobs.options import UsageError, option, switch
from ..preprocessing.output import refuse_existing, refuse_losses
from ..reports.labelling import write_to_label

logger = logging.getLogger(__name__)


@dataclass
class LabellingArguments:
    to_label: Path | None = option(None, "Also write a new table of pairs with an empty label column, to train on.")
    label_count: int = option(64, "How many pairs --to_label writes.")
    overwrite: bool = switch("Replace --output and --to_label if they exist.")

    def check_outputs(self, output: Path | None, inputs: Sequence[str | Path | None]) -> None:
        refuse_losses([output, self.to_label], inputs)
        refuse_existing(output, self.overwrite)
        if self.to_label and self.to_label.suffix.lower() not in (".csv", ".tsv", ".jsonl", ".xlsx"):
            raise UsageError("--to_label must end in .csv, .tsv, .jsonl or .xlsx")
        if self.label_count < 1:
            raise UsageError("--label_count must be at least 1")
        if self.to_label and self.to_label.exists() and not self.overwrite:
            raise UsageError(f"{self.to_label} exists, and may hold your labels. Choose another --to_label.")

    def write_pairs(self, pairs: Iterable[Sequence[str]], labels: Sequence[str]) -> None:
        assert self.to_label
        count = write_to_label(self.to_label, pairs, self.label_count)
        logger.info("%s has %d pairs. Label each %s or %s, and train a judge on it.", self.to_label, count, *labels)
