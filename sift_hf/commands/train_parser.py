"""`sift-hf train-parser`: train a biaffine parser on graph banks."""

from collections.abc import Sequence

from ..training.flags import parse_flags
from ..training.parsers.arguments import ParserArguments, ParserTrainingArguments
from ..training.parsers.job import train_parser


def main(argv: Sequence[str]) -> None:
    train_parser(*parse_flags([ParserArguments, ParserTrainingArguments], argv, "sift-hf train-parser"))
