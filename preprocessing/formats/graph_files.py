"""Read a graph bank in any supported format."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph
from ..text_files import read_lines
from .amr import read_penman
from .conll_u import COLUMNS_COMMENT, read_conllu
from .entries import BadGraph, Entry
from .mrp import read_mrp
from .redwoods import is_profile, read_redwoods
from .sdp import is_sdp_row, read_sdp


def _is_numbered_row(line: str) -> bool:
    return line[0].isdigit() and "\t" in line


# Each format's test of a file's first line that is no comment, and its reader. The first that fits is used.
FORMATS: dict[str, tuple[Callable[[str], bool], Callable[[Path], Iterator[Entry]]]] = {
    "SDP": (lambda line: _is_numbered_row(line) and is_sdp_row(line.split("\t")), read_sdp),
    "MRP": (lambda line: line.startswith("{"), read_mrp),
    "CoNLL-U": (_is_numbered_row, read_conllu),
    "PENMAN": (lambda line: line.startswith("("), read_penman),
}


def read_graphs(path: str | os.PathLike[str]) -> Iterator[tuple[str, Graph]]:
    """Iterate over (text, graph) in an SDP, MRP, CoNLL-U or PENMAN file, gzipped or not, or in a Redwoods profile.

    The format is told from the content, not from the name.
    """
    return map(_unless_bad, read_entries(Path(path)))


def _unless_bad(entry: Entry) -> tuple[str, Graph]:
    if isinstance(entry, BadGraph):
        raise InputError(entry.fault)
    return entry


def read_entries(path: Path) -> Iterator[Entry]:
    """As `read_graphs`, but it goes on after a graph that cannot be read."""
    if is_profile(path):
        return read_redwoods(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, but not a Redwoods profile: name the graph files in it")
    for number, line in enumerate(map(str.strip, read_lines(path)), start=1):
        if COLUMNS_COMMENT.match(line):  # CoNLL-U Plus, whose rows may start with any column
            return read_conllu(path)
        if line and not line.startswith("#"):
            for starts_a_file, read in FORMATS.values():
                if starts_a_file(line):
                    return read(path)
            *names, last = FORMATS
            raise InputError(f"{path}, line {number}: {excerpt(line)} is not {', '.join(names)} or {last}")
    raise InputError(f"{path} holds no graphs")
