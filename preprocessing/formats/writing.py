"""Write graphs to a file, and only if they read back as they were."""

import os
from collections.abc import Iterable
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import Graph, check_graph, check_text, edges_of, make_graph, spans_of
from ..output import written_whole
from .graph_files import FORMATS, read_entries

WRITERS = {kind.suffix: kind.write for kind in FORMATS.values() if kind.suffix and kind.write}
_CANNOT_HOLD = (
    "this format cannot hold the graph. SDP and CoNLL-U need nodes that are whole, separate words and have an edge, "
    "and SDP takes one edge from a word to another; .mrp holds more"
)


def write_graphs(path: str | os.PathLike[str], graphs: Iterable[tuple[str, Graph]], *, overwrite: bool = False) -> None:
    """Write (text, graph) pairs, such as `read_graphs` gives, as .sdp, .mrp or .conllu."""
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
