"""Take a matching model's prediction apart. The matcher is linear, so the parts add up to the prediction."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..modeling.match_evidence import evidence_of
from ..modeling.match_findings import Finding
from ..modeling.match_sides import match
from ..modeling.prediction_examples import Prediction
from ..modeling.prediction_labels import SINGLE_LABEL, problem_type_of
from ..preprocessing.anchors import hull
from .edges import list_edges


class MatcherTerms:
    """Of one pair. Its unit is the log-odds of the predicted class against the runner-up.

    For a regression it is the score, and with several labels a row, the log-odds of the likeliest.
    """

    def __init__(self, predictor: Any, prediction: Prediction) -> None:
        (self.texts, self.graphs), logits = prediction.example, prediction.logits
        self.sides = match(self.texts, self.graphs, predictor.config.graph_control)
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
    def edges(self) -> list[dict[str, Any]]:
        """As `diff` gives them, each with its contribution, the weightiest first."""
        by_edge = [[0.0] * len(side.own.edges) for side in self.sides]
        for side, finding, value in self.contributions():
            if finding.edge is not None:
                by_edge[side][finding.edge] += value
        pairs = zip(list_edges(self.texts, self.graphs, self.sides), by_edge[0] + by_edge[1], strict=True)
        edges = [{**edge, "contribution": round(value, 6)} for edge, value in pairs]
        return sorted(edges, key=lambda edge: -abs(edge["contribution"]))

    @property
    def other_findings(self) -> list[dict[str, Any]]:
        """Those that are about no edge, each with its contribution, the weightiest first."""
        entries: list[dict[str, Any]] = []
        for side, finding, value in self.contributions():
            if finding.edge is None:
                own, other = self.sides[side].own, self.sides[side].other
                start, end = finding.span or hull([own.spans[node] for node in finding.nodes])
                entry = {
                    "side": side,
                    "kind": finding.kind,
                    "text": own.text[start:end],
                    "span": [int(start), int(end)],
                }
                other_text = other.text[slice(*finding.other_span)] if finding.other_span else None
                other_span = finding.other_span and list(finding.other_span)
                entries.append({**entry, "other_text": other_text, "other_span": other_span, "contribution": value})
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
