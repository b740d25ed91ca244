"""Score a parser against a graph bank."""

from collections.abc import Sequence
from typing import Any

from ...modeling.graph import Edge, Graph, edges_of, spans_of
from ...modeling.modeling_parser import BiaffineParser

Bank = Sequence[tuple[str, Graph]]
_EXACT = ("exact_match", "unlabelled_exact_match")
METRICS = {"tree": ("las", "uas", *_EXACT), "graph": ("labelled_f1", "unlabelled_f1", *_EXACT)}
Arcs = set[tuple[Any, Any, str]]


def score_parser(parser: BiaffineParser, bank: Bank) -> dict[str, float]:
    """In percent. A tree parser is given the gold words; a graph parser gets the raw text."""
    gold = [graph for _, graph in bank]
    if parser.config.structure == "graph":
        return graph_scores(parser.parse([text for text, _ in bank]), gold)
    parses = parser.parse_words([tree["concepts"] for tree in gold])
    # Both trees give each word one head, so F1 over their arcs is the attachment score.
    pairs = [
        (_with_root(parse.edges, parse.tops), _with_root(edges_of(tree), tree["tops"]))
        for parse, tree in zip(parses, gold, strict=True)
    ]
    return dict(zip(METRICS["tree"], _overlap(pairs), strict=True))


def graph_scores(predicted: Sequence[Graph], gold: Sequence[Graph]) -> dict[str, float]:
    """F1 over edges, tops left out, and the share of exact graphs. Nodes match when their spans are equal."""
    pairs = [(_anchored_edges(ours), _anchored_edges(theirs)) for ours, theirs in zip(predicted, gold, strict=True)]
    return dict(zip(METRICS["graph"], _overlap(pairs), strict=True))


def _overlap(pairs: Sequence[tuple[Arcs, Arcs]]) -> list[float]:
    """F1 with and without labels, then exact match with and without."""
    unlabelled = [({arc[:2] for arc in ours}, {arc[:2] for arc in theirs}) for ours, theirs in pairs]
    total = sum(len(ours) + len(theirs) for ours, theirs in pairs) or 1
    views: list[Sequence[tuple[set[Any], set[Any]]]] = [pairs, unlabelled]
    return [
        *(200 * sum(len(ours & theirs) for ours, theirs in view) / total for view in views),
        *(100 * sum(ours == theirs for ours, theirs in view) / len(view) for view in views),
    ]


def _with_root(edges: Sequence[Edge], tops: Sequence[int]) -> Arcs:
    return {*edges, *((None, top, "root") for top in tops)}


def _anchored_edges(graph: Graph) -> Arcs:
    spans = spans_of(graph)
    return {(spans[source], spans[target], relation) for source, target, relation in edges_of(graph)}
