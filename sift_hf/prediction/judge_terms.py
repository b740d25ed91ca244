"""What each of a judge's encoders adds to its prediction."""

from collections import defaultdict
from typing import Any

from ..modeling.prediction_examples import Prediction
from ..modeling.prediction_labels import problem_type_of
from .matcher_terms import explained_direction


def encoder_parts(predictor: Any, prediction: Prediction) -> dict[str, float]:
    """With the bias, in the unit of `MatcherTerms`."""
    [features] = predictor.judge_features([[text] for text in prediction.example.texts])
    direction = explained_direction(prediction.logits, problem_type_of(predictor.config))
    weight, bias = (array @ direction for array in predictor.judge_head)
    parts: dict[str, float] = defaultdict(float)
    for name, block in predictor.layout.blocks.items():
        parts[f"{name.split()[0]}_encoder"] += float(features[block] @ weight[block])
    return {**parts, "bias": float(bias)}
