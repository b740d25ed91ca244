"""Find words in a text, and move anchors between two spellings of the same text."""

from collections.abc import Sequence
from itertools import accumulate

from ..modeling.graph import Graph, Span, edges_of, make_graph, spans_of

_PLAIN_MARKS = str.maketrans(
    {**dict.fromkeys("‘’`", "'"), **dict.fromkeys('“”"', "''"), **dict.fromkeys("–—", "--"), "…": "..."}
)


def collapsed(text: str) -> str:
    return " ".join(text.split())


def without_spacing(text: str) -> str:
    """What is left the same when a text is tokenised: its characters, without white space, with plain marks."""
    return "".join(text.split()).translate(_PLAIN_MARKS)


def joined(words: Sequence[str]) -> tuple[str, list[Span]]:
    """A text for words that came without one, and their spans in it."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return " ".join(words), [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]


def move_anchors(graph: Graph, old: str, new: str) -> Graph:
    """`graph` over `new`, a text that equals `old` under `without_spacing`."""
    if old == new:
        return graph
    rank = list(accumulate((len(without_spacing(character)) for character in old), initial=0))
    position = [index for index, character in enumerate(new) for _ in without_spacing(character)]
    spans = [
        (position[rank[start]], position[rank[end] - 1] + 1) if rank[start] < rank[end] else (0, 0)
        for start, end in zip(graph["starts"], graph["ends"], strict=True)
    ]
    return {**graph, "starts": [start for start, _ in spans], "ends": [end for _, end in spans]}


def hull(spans: Sequence[Span]) -> Span:
    """The smallest span that covers all the anchored ones; (0, 0) if there are none."""
    anchored = [(start, end) for start, end in spans if start != end] or [(0, 0)]
    return min(start for start, _ in anchored), max(end for _, end in anchored)


def join_graphs(parts: list[tuple[int, Graph]], formalism: str) -> Graph:
    """One graph from those of a text's sentences, each with its first character's offset."""
    if len(parts) == 1 and parts[0][0] == 0:
        return parts[0][1]
    spans: list[Span] = []
    concepts, edges, tops = [], [], []
    for offset, graph in parts:
        edges += [(source + len(spans), target + len(spans), role) for source, target, role in edges_of(graph)]
        tops += [top + len(spans) for top in graph["tops"]]
        spans += [(start + offset, end + offset) if start < end else (0, 0) for start, end in spans_of(graph)]
        concepts += graph["concepts"]
    return make_graph(spans, concepts, edges, tops, formalism)
