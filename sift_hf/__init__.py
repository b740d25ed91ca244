"""SIFT for Hugging Face: finetune RoBERTa with semantic graphs, from raw text. `__all__` is the public interface."""

import sys
from pathlib import Path

__version__ = "0.1.0"

# An installed package holds `modeling` and `preprocessing`; in a checkout they stand beside it.
if not (Path(__file__).parent / "modeling").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

# PyTorch takes seconds to import, so the command reads its first argument before it loads the rest.
if Path(*sys.argv[:1]).stem != "sift-hf" and sys.orig_argv[1:3] != ["-m", "sift_hf"]:
    from .api import *  # noqa: F403
    from .api import __all__ as __all__
