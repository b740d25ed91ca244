"""Controls that tell a gain from a graph's structure apart from a gain from a bigger head, or from word order."""

import random
from collections.abc import Sequence
from itertools import pairwise

from .graph import Edge, Span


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
