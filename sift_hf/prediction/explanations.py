"""Explain a prediction by what the model reads: the matcher's findings, the graphs' nodes, or the words."""

from collections.abc import Iterable
from typing import Any

from ..modeling.graph import Span, spans_of
from ..modeling.prediction_examples import Prediction
from .judge_terms import encoder_parts
from .matcher_terms import MatcherTerms


def explain(predictor: Any, prediction: Prediction) -> dict[str, Any]:
    """The columns that an explanation adds."""
    parts = encoder_parts(predictor, prediction) if predictor.config.is_judge else {}
    columns = {}
    if predictor.config.has_matcher:
        terms = MatcherTerms(predictor, prediction)
        columns = {"edges": terms.edges, "findings": terms.other_findings}
        parts |= {name: value + parts.get(name, 0.0) for name, value in terms.parts.items()}
    if parts:
        return {**columns, "contributions": {name: round(value, 6) for name, value in parts.items()}}
    explained = _nodes if predictor.config.needs_graphs else _words
    found = sorted(explained(predictor, prediction), key=lambda one: -abs(one["contribution"]))
    return {"nodes" if predictor.config.needs_graphs else "words": found}


def node_contributions(predictor: Any, prediction: Prediction) -> list[dict[int, float]]:
    """For each graph, by node. In a model that matches, it is the node's share of what the matcher adds."""
    if predictor.config.has_matcher:
        return MatcherTerms(predictor, prediction).nodes
    from .ablation import node_losses  # which needs PyTorch, as a judge does not

    return node_losses(predictor, prediction)


def _nodes(predictor: Any, prediction: Prediction) -> Iterable[dict[str, Any]]:
    """A node with no anchor goes by its concept."""
    for side, losses in enumerate(node_contributions(predictor, prediction)):
        text, graph = prediction.example.texts[side], prediction.example.graphs[side]
        spans, concepts = spans_of(graph), graph.get("concepts")
        for node, loss in losses.items():
            concept = "" if concepts is None or len(concepts) == 0 else str(concepts[node])
            yield _entry(side, text[slice(*spans[node])] or concept, spans[node], loss)


def _words(predictor: Any, prediction: Prediction) -> Iterable[dict[str, Any]]:
    from .ablation import word_losses

    for side, losses in enumerate(word_losses(predictor, prediction)):
        for span, loss in losses.items():
            yield _entry(side, prediction.example.texts[side][slice(*span)], span, loss)


def _entry(side: int, word: str, span: Span, contribution: float) -> dict[str, Any]:
    return {"side": side, "word": word, "span": [int(end) for end in span], "contribution": round(contribution, 6)}
