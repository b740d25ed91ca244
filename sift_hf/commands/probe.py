"""`sift-hf probe`: measure how much of a graph bank's structure a frozen encoder shows."""

from collections.abc import Sequence

from ..jobs.flags import parse_flags
from ..probing.arguments import ProbeArguments, ProbeTrainingArguments
from ..probing.job import probe
from ..probing.table import format_results


def main(argv: Sequence[str]) -> None:
    args, training = parse_flags([ProbeArguments, ProbeTrainingArguments], argv, "sift-hf probe")
    print(format_results(probe(args, training)), end="")
