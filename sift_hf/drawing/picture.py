"""What the results of `draw` and `diff` share."""

import os
from abc import ABC, abstractmethod
from pathlib import Path

from ..preprocessing.output import write_text


class Picture(ABC):
    """A notebook shows it as a picture, and `print` as text."""

    @property
    @abstractmethod
    def svg(self) -> str: ...

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the SVG."""
        write_text(Path(path), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg
