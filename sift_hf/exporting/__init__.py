"""Save a model for use without its code."""

from .stock import export as export
