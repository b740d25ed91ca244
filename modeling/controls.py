"""Controls that tell a gain from a graph's structure apart from a gain from a bigger head."""

import random
from collections.abc import Sequence

from .graph import Edge


def apply_control(control: str, text: str, nodes: Sequence[int], edges: list[Edge]) -> list[Edge]:
    """The edges that the model is to see between `nodes`."""
    if control == "none":
        return edges
    return [] if control == "edgeless" else _rewire(text, nodes, edges)


def _rewire(text: str, nodes: Sequence[int], edges: list[Edge]) -> list[Edge]:
    """Each relation as often as before, between two random nodes. Only the text seeds the choice."""
    draw = random.Random(text.encode(errors="replace")).random  # the one method whose numbers Python never changes
    rewired = []
    for relation in sorted(relation for _, _, relation in edges):  # their order would give the structure away
        source = int(draw() * len(nodes))
        target = (source + 1 + int(draw() * (len(nodes) - 1))) % len(nodes)
        rewired.append((nodes[source], nodes[target], relation))
    return rewired
