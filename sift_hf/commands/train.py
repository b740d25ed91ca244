"""`sift-hf train`: finetune a classifier, from raw text."""

from collections.abc import Sequence

from ..training.finetuning.arguments import Arguments
from ..training.finetuning.job import run_job


def main(argv: Sequence[str]) -> None:
    run_job(Arguments.from_flags(argv, "sift-hf train"))
