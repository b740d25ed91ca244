"""Read and write graph files, each in the format that its name or content shows."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import Graph, check_graph, check_text, edges_of, make_graph, spans_of
from ..output import written_whole
from ..text_files import read_lines
from .amr import read_penman
from .conll_u import ABOUT_COMMENT, COLUMNS_COMMENT, read_conllu, write_conllu
from .entries import BadGraph, Entry
from .mrp import read_mrp, write_mrp
from .redwoods import is_profile, read_redwoods
from .sdp import SDP_HEADER, is_sdp_row, read_sdp, write_sdp

_CANNOT_HOLD = (
    "this format cannot hold the graph. SDP and CoNLL-U need nodes that are whole, separate words and have an edge, "
    "and SDP takes one edge from a word to another; .mrp holds more"
)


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
    """Read a graph file lazily. Its format is told from the content, not from the name.

    Args:
        path: An SDP, MRP, CoNLL-U or PENMAN file, gzipped or not, or a Redwoods profile.

    Returns:
        Each (text, graph), in the file's order.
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


WRITERS = {kind.suffix: kind.write for kind in FORMATS.values() if kind.suffix and kind.write}


def write_graphs(path: str | os.PathLike[str], graphs: Iterable[tuple[str, Graph]], *, overwrite: bool = False) -> None:
    """Write a graph file, or nothing if its format cannot hold one of the graphs.

    Args:
        path: Ends in .sdp, .mrp or .conllu.
        graphs: (text, graph) pairs, such as `read_graphs` gives.
        overwrite: Replace a file that exists.
    """
    path = Path(path)
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: graph files end in {', '.join(WRITERS)}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or pass overwrite=True.")
    signatures = []
    with written_whole(path) as scratch, at(path):
        with scratch.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
            for number, item in enumerate(graphs, start=1):
                with at(f"graph {number}"):
                    text, graph = _checked(item)
                    file.writelines(f"{line}\n" for line in write(number, text, graph))
                signatures.append(_signature(text, graph))
        if not signatures:
            raise InputError("there are no graphs to write")
        with closing(entry for entry in read_entries(scratch)) as entries:  # Windows cannot rename an open file
            for number, (signature, entry) in enumerate(zip_longest(signatures, entries), start=1):
                found = (
                    [_signature(entry[0], entry[1], one) for one in (True, False)] if isinstance(entry, tuple) else []
                )
                if signature not in found:
                    raise InputError(f"graph {number}: {_CANNOT_HOLD}")


def _checked(item: Any) -> tuple[str, Graph]:
    """With every field, as plain lists."""
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise InputError(f"expected a text with its graph, as zip(texts, graphs) gives, not {excerpt(item)}")
    text, graph = item
    check_text(text)
    check_graph(graph, text)
    spans = [(int(start), int(end)) if start < end else (0, 0) for start, end in spans_of(graph)]
    concepts, tops = ([] if graph.get(name) is None else list(graph[name]) for name in ("concepts", "tops"))
    words = [text[start:end] for start, end in spans]
    concepts = [concept or word for concept, word in zip(concepts or words, words, strict=True)]
    edges = [(int(source), int(target), relation) for source, target, relation in edges_of(graph)]
    return text, make_graph(spans, concepts, edges, map(int, tops), graph.get("formalism") or "")


def _signature(text: str, graph: Graph, anchors: bool = True) -> int:
    """The same for any order of nodes and edges. Without `anchors`, for an AMR graph that reading has aligned."""
    spans = spans_of(graph) if anchors else [(0, 0)] * len(graph["starts"])
    nodes = list(zip(spans, graph["concepts"], strict=True))
    edges = sorted((nodes[source], nodes[target], relation) for source, target, relation in edges_of(graph))
    return hash(repr([text, sorted(nodes), edges, sorted(nodes[top] for top in graph["tops"])]))
