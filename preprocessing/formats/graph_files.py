"""Read a graph bank in any supported format."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph
from ..text_files import read_lines
from .amr import read_penman
from .conll_u import read_conllu
from .mrp import read_mrp
from .redwoods import is_profile, read_redwoods
from .sdp import is_sdp_row, read_sdp


def read_graphs(path: str | os.PathLike[str]) -> Iterator[tuple[str, Graph]]:
    """Iterate over (text, graph) in an SDP, MRP, CoNLL-U or PENMAN file, gzipped or not, or in a Redwoods profile.

    The format is told from the content, not from the name.
    """
    path = Path(path)
    if is_profile(path):
        return read_redwoods(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, but not a Redwoods profile: name the graph files in it")
    for number, line in enumerate(map(str.strip, read_lines(path)), start=1):
        if line.startswith("{"):
            return read_mrp(path)
        if line.startswith("("):
            return read_penman(path)
        if line[:1].isdigit() and "\t" in line:
            return read_sdp(path) if is_sdp_row(line.split("\t")) else read_conllu(path)
        if line and not line.startswith("#"):
            raise InputError(f"{path}, line {number}: {excerpt(line)} is not SDP, MRP, CoNLL-U or PENMAN")
    raise InputError(f"{path} holds no graphs")
