"""Classify and compare texts by their semantic graphs, with Hugging Face models. `__all__` is the public interface."""

from pathlib import Path

# An installed package holds `modeling` and `preprocessing`; in a checkout they stand beside it.
if not (Path(__file__).parent / "modeling").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

from .api import *  # noqa: F403
from .api import __all__ as __all__
from .launcher import __version__ as __version__
