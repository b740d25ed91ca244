"""Align a graph's nodes with a tokenizer's wordpieces."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .graph import Graph, Span, edges_of

_SENSE = re.compile(r"(?<=\D)-\d\d+$")


def align_nodes(nodes: Sequence[Span], pieces: Sequence[tuple[int, Span]], truncated: bool) -> list[Span | None]:
    """For each node, the range of positions whose wordpieces overlap it: empty if none do, `None` if it was cut off.

    `pieces` are the position and the character span of each wordpiece of the node's text.
    """
    pieces = [
        (position, (start, end)) for position, (start, end) in pieces if start < end
    ]  # extra spaces have no width
    starts, ends = [span[0] for _, span in pieces], [span[1] for _, span in pieces]
    aligned: list[Span | None] = []
    for start, end in nodes:
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if start < end and first < stop:
            aligned.append((pieces[first][0], pieces[stop - 1][0] + 1))
        elif start < end and truncated and (first == len(pieces) or stop == 0):
            aligned.append(None)
        else:
            aligned.append((0, 0))
    return aligned


def concept_text(concept: str) -> str:
    """How a concept is spelled for its embedding: "want-01" as "want", a name without quotes, "-" as "not"."""
    if concept.startswith('"'):
        return concept.strip('"')
    return "not" if concept == "-" else _SENSE.sub("", concept)


def concept_texts(graph: Graph) -> list[str]:
    """Each node's `concept_text`. In AMR's `:wiki -` the dash says that there is no page, and negates nothing."""
    pages = {target for _, target, relation in edges_of(graph) if relation == "wiki"}
    concepts = enumerate(graph["concepts"])
    return [concept if concept == "-" and node in pages else concept_text(concept) for node, concept in concepts]
