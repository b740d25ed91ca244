"""How a run or a study goes on as it began, where a default has changed since."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Conventions:
    """The defaults are those of a job that begins today."""

    config_fields: dict[str, Any] = field(default_factory=dict)  # of a new model
    bundled_parser: str | None = None  # what "dm" stands for
    splits_by_row: bool = False  # copies of a row may fall on both sides of a split
    splits_by_output_order: bool = False  # the held-out rows depend on how the first model numbered its classes
