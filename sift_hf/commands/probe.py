"""`sift-hf probe`: measure how much of a graph bank's structure a frozen encoder shows."""

from collections.abc import Sequence

from ..studies.probe import ProbeArguments, ProbeTrainingArguments, format_results, probe
from ..training.flags import parse_flags


def main(argv: Sequence[str]) -> None:
    args, training = parse_flags([ProbeArguments, ProbeTrainingArguments], argv, "sift-hf probe")
    print(format_results(probe(args, training)), end="")
