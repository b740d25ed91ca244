"""A graph file's entries: each is a text with its graph, or the fault of a graph that cannot be read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ...modeling.errors import InputError, at
from ...modeling.graph import Graph
from ..extras import MissingExtraError
from ..text_files import read_lines


@dataclass
class BadGraph:
    text: str | None  # if even that could be read
    fault: str  # with its file and line


Entry = tuple[str, Graph] | BadGraph


def attempt(place: object, text: str | None, read: Callable[..., tuple[str, Graph]], *arguments: object) -> Entry:
    try:
        with at(place):
            return read(*arguments)
    except MissingExtraError:
        raise
    except InputError as error:
        return BadGraph(text, str(error))


def read_blocks(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of non-blank lines, without their endings, and the number of its first line."""
    for blank, run in groupby(enumerate(read_lines(path), start=1), key=lambda item: not item[1].strip()):
        if not blank:
            numbered = list(run)
            yield numbered[0][0], [line.rstrip("\n") for _, line in numbered]
