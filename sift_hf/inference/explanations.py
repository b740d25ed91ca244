"""Explain a prediction by what the model reads: the matcher's findings, the graphs' nodes, or the words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from ..modeling.graph import Graph, Span, spans_of
from ..modeling.match_evidence import evidence_of
from ..modeling.match_findings import Finding
from ..modeling.match_pairing import Side, match_for
from ..modeling.prediction import SINGLE_LABEL, Prediction, problem_type_of
from ..preprocessing.anchors import hull
from .predictor import Predictor


class EdgeResult(TypedDict):
    """An edge of one text's graph, and what became of it in the other's."""

    side: int  # 0 for the first text, and 1 for the second
    source: str
    relation: str
    target: str
    status: str  # "kept", "changed" or "unmatched"
    source_span: list[int]
    target_span: list[int]
    contribution: NotRequired[float]  # in an explanation


class FindingResult(TypedDict):
    """A difference that is about no edge."""

    side: int
    kind: str
    text: str
    span: list[int]
    other_text: str | None
    other_span: list[int] | None
    contribution: float


class WordResult(TypedDict):
    """A node or a word, and what the prediction loses without it. For a verifier, how likely it is unsupported."""

    side: int
    word: str
    span: list[int]
    contribution: float


def explain(predictor: Predictor, prediction: Prediction) -> dict[str, Any]:
    """The columns that an explanation adds."""
    if predictor.config.is_verifier:
        claim, ranked = prediction.example.texts[1], sorted(prediction.words, key=lambda word: -word[1])
        return {"words": [_entry(1, claim[slice(*span)], span, probability) for span, probability in ranked]}
    parts = encoder_parts(predictor, prediction) if predictor.config.is_judge else {}
    columns: dict[str, object] = {}
    if predictor.config.has_matcher:
        terms = MatcherTerms(predictor, prediction)
        columns = {"edges": terms.edges, "findings": terms.other_findings}
        parts |= {name: value + parts.get(name, 0.0) for name, value in terms.parts.items()}
    if parts:
        return {**columns, "contributions": {name: round(value, 6) for name, value in parts.items()}}
    explained = _nodes if predictor.config.needs_graphs else _words
    found = sorted(explained(predictor, prediction), key=lambda one: -abs(one["contribution"]))
    return {"nodes" if predictor.config.needs_graphs else "words": found}


def node_contributions(predictor: Predictor, prediction: Prediction) -> list[dict[int, float]]:
    """For each graph, by node. In a model that matches, it is the node's share of what the matcher adds."""
    if predictor.config.has_matcher:
        return MatcherTerms(predictor, prediction).nodes
    if predictor.config.is_verifier:
        return [{}, {}]
    from .ablation import node_losses  # which needs PyTorch, as a judge does not

    return node_losses(cast(Any, predictor), prediction)


def _nodes(predictor: Predictor, prediction: Prediction) -> Iterable[WordResult]:
    """A node with no anchor goes by its concept."""
    for side, losses in enumerate(node_contributions(predictor, prediction)):
        text, graph = prediction.example.texts[side], prediction.example.graphs[side]
        spans, concepts = spans_of(graph), graph.get("concepts")
        for node, loss in losses.items():
            concept = "" if concepts is None or len(concepts) == 0 else str(concepts[node])
            yield _entry(side, text[slice(*spans[node])] or concept, spans[node], loss)


def _words(predictor: Predictor, prediction: Prediction) -> Iterable[WordResult]:
    from .ablation import word_losses

    for side, losses in enumerate(word_losses(cast(Any, predictor), prediction)):
        for span, loss in losses.items():
            yield _entry(side, prediction.example.texts[side][slice(*span)], span, loss)


def _entry(side: int, word: str, span: Span, contribution: float) -> WordResult:
    return {"side": side, "word": word, "span": [int(end) for end in span], "contribution": round(contribution, 6)}


def encoder_parts(predictor: Predictor, prediction: Prediction) -> dict[str, float]:
    """With the bias, in the unit of `MatcherTerms`."""
    [features] = predictor.judge_features([[text] for text in prediction.example.texts])
    direction = explained_direction(prediction.logits, problem_type_of(predictor.config))
    weight, bias = (array @ direction for array in predictor.judge_head)
    parts: dict[str, float] = defaultdict(float)
    for name, block in predictor.layout.blocks.items():
        parts[f"{name.split()[0]}_encoder"] += float(features[block] @ weight[block])
    return {**parts, "bias": float(bias)}


class MatcherTerms:
    """Of one pair. Its unit is the log-odds of the predicted class against the runner-up.

    For a regression it is the score, and with several labels a row, the log-odds of the likeliest.
    """

    def __init__(self, predictor: Predictor, prediction: Prediction) -> None:
        (self.texts, self.graphs), logits = prediction.example, prediction.logits
        self.sides = match_for(predictor.config, self.texts, self.graphs)
        direction = explained_direction(logits, problem_type_of(predictor.config))
        self.has_encoder, self.total = predictor.config.has_encoder, float(logits @ direction)
        weight, bias = predictor.matcher_head
        self.bias = float(bias @ direction)
        self.evidence = evidence_of(predictor.config)
        self.findings = self.evidence.find(self.sides)
        counts = {row[0]: row[1] for row in self.evidence.count(self.findings)}
        weights = weight[list(counts)] @ direction
        # The findings that a feature counts share its term by their values.
        self.share = {
            feature: weight * math.log1p(count) / count
            for (feature, count), weight in zip(counts.items(), weights.tolist(), strict=True)
        }

    def contributions(self) -> Iterator[tuple[int, Finding, float]]:
        for side, findings in enumerate(self.findings):
            for finding in findings:
                features = self.evidence.features_of(finding, side)
                yield side, finding, finding.value * sum(self.share[feature] for feature in features)

    @property
    def edges(self) -> list[EdgeResult]:
        """As `diff` gives them, each with its contribution, the largest first."""
        by_edge = [[0.0] * len(side.own.edges) for side in self.sides]
        for side, finding, value in self.contributions():
            if finding.edge is not None:
                by_edge[side][finding.edge] += value
        pairs = zip(list_edges(self.texts, self.graphs, self.sides), by_edge[0] + by_edge[1], strict=True)
        edges: list[EdgeResult] = [{**edge, "contribution": round(value, 6)} for edge, value in pairs]
        return sorted(edges, key=lambda edge: -abs(edge["contribution"]))

    @property
    def other_findings(self) -> list[FindingResult]:
        """Those that are about no edge, each with its contribution, the largest first."""
        entries: list[FindingResult] = []
        for side, finding, value in self.contributions():
            if finding.edge is None:
                own, other = self.sides[side].own, self.sides[side].other
                start, end = finding.span or hull([own.spans[node] for node in finding.nodes])
                entry = FindingResult(
                    side=side,
                    kind=finding.kind.value,
                    text=own.text[start:end],
                    span=[int(start), int(end)],
                    other_text=other.text[slice(*finding.other_span)] if finding.other_span else None,
                    other_span=list(finding.other_span) if finding.other_span else None,
                    contribution=value,
                )
                entries.append(entry)
        entries.sort(key=lambda entry: -abs(entry["contribution"]))
        return [{**entry, "contribution": round(entry["contribution"], 6)} for entry in entries]

    @property
    def parts(self) -> dict[str, float]:
        parts = {**{kind.part: 0.0 for kind in self.evidence.kinds.values()}, "bias": self.bias}
        for _, finding, value in self.contributions():
            parts[self.evidence.kinds[finding.kind].part] += value
        if self.has_encoder:
            parts["encoder"] = self.total - sum(parts.values())
        return {name: round(value, 6) for name, value in parts.items()}

    @property
    def nodes(self) -> list[dict[int, float]]:
        """For each graph, what each node adds: an equal share of every finding that it is in."""
        by_node = [dict.fromkeys(range(len(side.own.words)), 0.0) for side in self.sides]
        for side, finding, value in self.contributions():
            for node in finding.nodes:
                by_node[side][node] += value / len(finding.nodes)
        return by_node


def explained_direction(logits: np.ndarray, problem_type: str) -> np.ndarray:
    """What each logit counts in the quantity that is explained."""
    ranked, direction = np.argsort(-logits, kind="stable"), np.zeros(len(logits))
    direction[ranked[0]] = 1
    if problem_type == SINGLE_LABEL:
        direction[ranked[1:2]] = -1
    return direction


def list_edges(texts: Sequence[str], graphs: Sequence[Graph], sides: Sequence[Side]) -> list[EdgeResult]:
    """The first graph's edges in its own order, then the second's. A node with no anchor goes by its concept."""
    edges = []
    for number, (text, graph, side) in enumerate(zip(texts, graphs, sides, strict=True)):
        spans = [[int(start), int(end)] for start, end in spans_of(graph)]
        words = [text[start:end] or word for (start, end), word in zip(spans, side.own.words, strict=True)]
        for (source, target, relation), status in zip(side.own.given_edges, side.statuses(), strict=True):
            edge = EdgeResult(
                side=number,
                source=words[source],
                relation=relation,
                target=words[target],
                status=status,
                source_span=spans[source],
                target_span=spans[target],
            )
            edges.append(edge)
    return edges
