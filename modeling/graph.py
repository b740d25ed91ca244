"""The graph type that every formalism shares, its checks, and the controls that shuffle or remove its edges."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, NotRequired, TypedDict

from .errors import InputError, excerpt
from .migration import GRAPH_FORMAT

GRAPH_FORMAT_VERSION = GRAPH_FORMAT.version
MAX_TEXT_CHARACTERS = 1_000_000
MAX_NODES = 1_000_000
MAX_EDGES = 4_000_000

Span = tuple[int, int]
Edge = tuple[int, int, str]


class Graph(TypedDict):
    """A graph over a text: a plain dict, the same in Python, Arrow and JSON Lines."""

    starts: list[int]  # per node, in characters; a node with start == end has no anchor
    ends: list[int]
    sources: list[int]  # per edge, the index of the head node
    targets: list[int]
    relations: list[str]
    concepts: NotRequired[list[str]]
    tops: NotRequired[list[int]]
    formalism: NotRequired[str]
    parser: NotRequired[str]
    format_version: NotRequired[int]


Parser = Callable[[list[str]], list[Graph]]


def make_graph(
    spans: Sequence[Span], concepts: Sequence[str], edges: Iterable[Edge], tops: Iterable[int], formalism: str
) -> Graph:
    edges = list(edges)
    return {
        "starts": [start for start, _ in spans],
        "ends": [end for _, end in spans],
        "concepts": list(concepts),
        "sources": [source for source, _, _ in edges],
        "targets": [target for _, target, _ in edges],
        "relations": [relation for _, _, relation in edges],
        "tops": list(tops),
        "formalism": formalism,
    }


def empty_graph(formalism: str) -> Graph:
    return make_graph([], [], [], [], formalism)


def graph_over_words(
    text: str, words: Sequence[Span], edges: Iterable[Edge], tops: Iterable[int], formalism: str
) -> Graph:
    """Build a bilexical graph from edges between word indices. Only tops and words with an edge become nodes."""
    edges, tops = sorted(edges), sorted(tops)
    used = sorted({word for source, target, _ in edges for word in (source, target)}.union(tops))
    node_of = {word: node for node, word in enumerate(used)}
    spans = [words[word] for word in used]
    return make_graph(
        spans,
        [text[start:end] for start, end in spans],
        [(node_of[source], node_of[target], relation) for source, target, relation in edges],
        [node_of[top] for top in tops],
        formalism,
    )


def spans_of(graph: Graph) -> list[Span]:
    return list(zip(graph["starts"], graph["ends"], strict=True))


def edges_of(graph: Graph) -> list[Edge]:
    return list(zip(graph["sources"], graph["targets"], graph["relations"], strict=True))


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError("the text is missing" if text is None else f"expected a text, got {excerpt(text)}")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}")


def check_graph(graph: object, text: str) -> None:
    """Raise `InputError` unless `graph` is well formed and its offsets lie within `text`."""
    if not isinstance(graph, Mapping):
        raise InputError("the graph is missing" if graph is None else f"expected a graph, got {excerpt(graph)}")
    GRAPH_FORMAT.missing_fields(graph)  # which refuses a later release's
    starts, ends, sources, targets = (
        _field(graph, name, Integral) for name in ("starts", "ends", "sources", "targets")
    )
    relations = _field(graph, "relations", str)
    concepts, tops = _field(graph, "concepts", str, optional=True), _field(graph, "tops", Integral, optional=True)
    if len(starts) > MAX_NODES or len(sources) > MAX_EDGES:
        raise InputError(f"the graph is over the limit of {MAX_NODES:,} nodes and {MAX_EDGES:,} edges")
    if len(ends) != len(starts) or len(concepts) not in (0, len(starts)):
        raise InputError("the graph's starts, ends and concepts differ in length")
    if not len(sources) == len(targets) == len(relations):
        raise InputError("the graph's sources, targets and relations differ in length")
    for node, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if not 0 <= start <= end <= len(text):
            raise InputError(f"node {node} spans {start}:{end}, which does not fit a text of {len(text)} characters")
    for node in (*sources, *targets, *tops):
        if not 0 <= node < len(starts):
            raise InputError(f"an edge or top names node {node}, but the graph has {len(starts)} nodes")


def _field(graph: Mapping[str, Any], name: str, item_type: type, optional: bool = False) -> Sequence[Any]:
    values = graph.get(name)
    if values is None and optional:
        return []
    if hasattr(values, "tolist"):  # rows that went through pandas or a tensor format
        values = values.tolist()  # type: ignore[union-attr]
    if not isinstance(values, list | tuple) or not all(issubclass(kind, item_type) for kind in set(map(type, values))):
        raise InputError(f"the graph needs {name!r} as a list of {'strings' if item_type is str else 'integers'}")
    return values


def check_formalism(given: str | None, trained_on: str | None) -> None:
    if given and trained_on and given != trained_on:
        raise InputError(f"the model reads {trained_on} graphs, not {given}: the same relation names mean other things")


def apply_control(
    control: str, text: str, nodes: Sequence[int], edges: list[Edge], spans: Sequence[Span] = ()
) -> list[Edge]:
    """The edges that the model is to see between `nodes`. A chain needs the `spans` of all the graph's nodes."""
    if control == "none":
        return edges
    if control == "chain":
        return [(node, following, "next") for node, following in pairwise(nodes_in_text_order(spans, nodes))]
    return [] if control == "edgeless" else _rewire(text, nodes, edges)


def nodes_in_text_order(spans: Sequence[Span], nodes: Sequence[int]) -> list[int]:
    """Nodes with no anchor are left out: they have no place in the text, and their order gives the structure away."""
    return sorted((node for node in nodes if spans[node][0] < spans[node][1]), key=spans.__getitem__)


def _rewire(text: str, nodes: Sequence[int], edges: list[Edge]) -> list[Edge]:
    """Each relation as often as before, between two random nodes. Only the text seeds the choice."""
    draw = random.Random(text.encode(errors="replace")).random  # the one method whose numbers Python never changes
    rewired = []
    for relation in sorted(relation for _, _, relation in edges):  # their order would give the structure away
        source = int(draw() * len(nodes))
        target = (source + 1 + int(draw() * (len(nodes) - 1))) % len(nodes)
        rewired.append((nodes[source], nodes[target], relation))
    return rewired
