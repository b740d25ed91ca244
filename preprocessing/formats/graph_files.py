"""The graph formats, and reading a graph bank in any of them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph
from ..text_files import read_lines
from .amr import read_penman
from .conll_u import ABOUT_COMMENT, COLUMNS_COMMENT, read_conllu
from .conll_u_writing import write_conllu
from .entries import BadGraph, Entry
from .mrp import read_mrp, write_mrp
from .redwoods import is_profile, read_redwoods
from .sdp import SDP_HEADER, is_sdp_row, read_sdp, write_sdp


def _is_numbered_row(line: str) -> bool:
    return line[0].isdigit() and "\t" in line


class Format(NamedTuple):
    starts_a_file: Callable[[str], bool]  # of its first line that is no comment
    read: Callable[[Path], Iterator[Entry]]
    suffix: str | None = None
    write: Callable[[int, str, Graph], Iterator[str]] | None = None  # a graph's lines, from its number and text


# A file is read as the first that fits.
FORMATS = {
    "SDP": Format(lambda line: _is_numbered_row(line) and is_sdp_row(line.split("\t")), read_sdp, ".sdp", write_sdp),
    "MRP": Format(lambda line: line.startswith("{"), read_mrp, ".mrp", write_mrp),
    "CoNLL-U": Format(_is_numbered_row, read_conllu, ".conllu", write_conllu),
    "PENMAN": Format(lambda line: line.startswith("("), read_penman),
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
        if COLUMNS_COMMENT.match(line) or line.startswith(ABOUT_COMMENT):  # CoNLL-U Plus's rows may start anyhow
            return read_conllu(path)
        if line == SDP_HEADER:
            return read_sdp(path)
        if line and not line.startswith("#"):
            for starts_a_file, read, *_ in FORMATS.values():
                if starts_a_file(line):
                    return read(path)
            *names, last = FORMATS
            raise InputError(f"{path}, line {number}: {excerpt(line)} is not {', '.join(names)} or {last}")
    raise InputError(f"{path} holds no graphs")
