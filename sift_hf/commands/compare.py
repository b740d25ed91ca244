"""`sift-hf compare`: find out whether the graph helps on your data."""

from collections.abc import Sequence
from pathlib import Path

from ..comparison.job import COMPARE_CLASSES, compare
from ..comparison.wording import Wording
from ..jobs.flags import given_options
from ..modeling.errors import visible


def main(argv: Sequence[str]) -> None:
    options = given_options(COMPARE_CLASSES, argv, "sift-hf compare")
    print(visible(Wording(compare(**options)).markdown()))
    print(f"The report is {Path(options['output_dir'], 'report.html')}")
