"""`sift-hf train-parser`: train a biaffine parser on graph banks."""

from collections.abc import Sequence

from ..jobs.flags import parse_flags
from ..parser_training.arguments import ParserArguments, ParserTrainingArguments
from ..parser_training.job import train_parser


def main(argv: Sequence[str]) -> None:
    train_parser(*parse_flags([ParserArguments, ParserTrainingArguments], argv, "sift-hf train-parser"))
