"""`python -m sift_hf.demo` does the three jobs, and trains a small model. Given a recipe, it trains three instead."""

import sys

from ..console import command_line
from .demos import show_jobs, show_training

with command_line():
    if sys.argv[1:]:
        show_training(sys.argv[1:])
    else:
        show_jobs()
