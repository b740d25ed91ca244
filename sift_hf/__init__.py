"""Classify and compare texts by their semantic graphs, with Hugging Face models. `__all__` is the public interface."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

# Before any library imports ONNX Runtime, which starts its telemetry as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# An installed package holds `modeling` and `preprocessing`; in a checkout they stand beside it.
if not (Path(__file__).parent / "modeling").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

from .launcher import __version__ as __version__

# The interface loads PyTorch, and tells the Auto classes about our models. A command loads only what it uses.
if "sift_hf_launcher" not in sys.modules and sys.orig_argv[1:3] != ["-m", "sift_hf"]:
    from .api import *  # noqa: F403
    from .api import __all__ as __all__


def __getattr__(name: str) -> Any:
    return getattr(import_module(".api", __name__), name)
