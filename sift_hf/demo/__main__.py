"""`python -m sift_hf.demo` does the three jobs. Given a recipe, it trains models instead."""

import sys

from ..jobs.command_line import command_line
from . import jobs, training

with command_line():
    if sys.argv[1:]:
        training.main(sys.argv[1:])
    else:
        jobs.main()
