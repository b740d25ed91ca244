"""An AMR as it is written, before its nodes are anchored."""

from dataclasses import dataclass, field

from ...modeling.graph import Edge, Graph, Span, make_graph


@dataclass
class Amr:
    """Concepts and constants are nodes, in the order they are written, and no edge is inverted."""

    concepts: list[str] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    tokens: list[list[int]] = field(default_factory=list)  # per node, from markers such as "~e.3"
    addresses: dict[str, int] = field(default_factory=dict)  # a node's place in the tree, as aligners write it
    variables: dict[str, int] = field(default_factory=dict)

    def graph(self, spans: list[Span] | None = None) -> Graph:
        return make_graph(
            spans or [(0, 0)] * len(self.concepts), self.concepts, self.edges, [0][: len(self.concepts)], "amr"
        )
