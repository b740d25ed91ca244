"""A pair's two texts with their nodes paired: what every family of evidence starts from."""

from collections.abc import Sequence
from typing import NamedTuple

from .graph import Graph
from .match_pairing import Pairing, pair_nodes
from .match_roles import GraphRoles


class Side(NamedTuple):
    """One text of a pair, set against the other."""

    own: GraphRoles
    other: GraphRoles
    pairing: Pairing

    def statuses(self) -> list[str]:
        """For each edge: "kept", "changed", or "unmatched" if the other text lacks one of its words."""
        partners, statuses = self.pairing.partners, []
        for head, dependent, relation in self.own.edges:
            if head not in partners or dependent not in partners:
                statuses.append("unmatched")
            else:
                statuses.append("kept" if self.other.has(partners[head], partners[dependent], relation) else "changed")
        return statuses


def match(texts: Sequence[str], graphs: Sequence[Graph], control: str = "none") -> tuple[Side, Side]:
    first, second = (GraphRoles(text, graph, control) for text, graph in zip(texts, graphs, strict=True))
    pairing = pair_nodes(first, second)
    return Side(first, second, pairing), Side(second, first, pairing.reversed())
