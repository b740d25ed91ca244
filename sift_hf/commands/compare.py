"""`sift-hf compare`: find out whether the graph helps on your data."""

from collections.abc import Sequence
from pathlib import Path

from ..modeling.errors import visible
from ..studies.compare.job import COMPARE_CLASSES, compare
from ..studies.compare.wording import Wording
from ..training.flags import given_options


def main(argv: Sequence[str]) -> None:
    options = given_options(COMPARE_CLASSES, argv, "sift-hf compare")
    print(visible(Wording(compare(**options)).markdown()))
    print(f"The report is {Path(options['output_dir'], 'report.html')}")
