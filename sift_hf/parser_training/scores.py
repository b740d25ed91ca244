"""Score a parser against a graph bank."""

from collections.abc import Sequence

from ..modeling.graph import Graph, Span, edges_of, spans_of
from ..modeling.modeling_parser import BiaffineParser

Bank = Sequence[tuple[str, Graph]]
METRICS = {"tree": ("las", "uas"), "graph": ("labelled_f1", "unlabelled_f1", "exact_match")}


def score_parser(parser: BiaffineParser, bank: Bank) -> dict[str, float]:
    """In percent. A tree parser is given the gold words; a graph parser gets the raw text."""
    gold = [graph for _, graph in bank]
    if parser.config.structure == "graph":
        return graph_scores(parser.parse([text for text, _ in bank]), gold)
    labelled = unlabelled = 0
    for parse, tree in zip(parser.parse_words([tree["concepts"] for tree in gold]), gold, strict=True):
        roots = len(set(parse.tops) & set(tree["tops"]))
        labelled += roots + len(set(parse.edges) & set(edges_of(tree)))
        unlabelled += roots + len({edge[:2] for edge in parse.edges} & {edge[:2] for edge in edges_of(tree)})
    words = sum(len(tree["starts"]) for tree in gold)
    return {"las": 100 * labelled / words, "uas": 100 * unlabelled / words}


def graph_scores(predicted: Sequence[Graph], gold: Sequence[Graph]) -> dict[str, float]:
    """F1 over edges, tops left out, and the share of exact graphs. Nodes match when their spans are equal."""
    pairs = [(_anchored_edges(ours), _anchored_edges(theirs)) for ours, theirs in zip(predicted, gold, strict=True)]
    total = sum(len(ours) + len(theirs) for ours, theirs in pairs) or 1
    unlabelled = sum(len({edge[:2] for edge in ours} & {edge[:2] for edge in theirs}) for ours, theirs in pairs)
    return {
        "labelled_f1": 200 * sum(len(ours & theirs) for ours, theirs in pairs) / total,
        "unlabelled_f1": 200 * unlabelled / total,
        "exact_match": 100 * sum(ours == theirs for ours, theirs in pairs) / len(pairs),
    }


def _anchored_edges(graph: Graph) -> set[tuple[Span, Span, str]]:
    spans = spans_of(graph)
    return {(spans[source], spans[target], relation) for source, target, relation in edges_of(graph)}
