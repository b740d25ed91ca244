"""What each of a judge's encoders adds to its prediction."""

from collections import defaultdict

from ..modeling.inputs_collator import JUDGE_INPUTS
from ..modeling.prediction_labels import problem_type_of
from ..modeling.prediction_running import Prediction, Predictor
from .matcher_terms import explained_direction


def encoder_parts(predictor: Predictor, prediction: Prediction) -> dict[str, float]:
    """With the bias, in the unit of `MatcherTerms`."""
    judge, (inputs, _) = predictor.model.judge, predictor.inputs([prediction.example])
    with predictor.inference():
        [features] = judge.encode(*(inputs[name] for name in JUDGE_INPUTS)).float().cpu().numpy()
    direction = explained_direction(prediction.logits, problem_type_of(predictor.config))
    weight, bias = (direction @ tensor.detach().float().cpu().numpy() for tensor in judge.out_proj.parameters())
    parts: dict[str, float] = defaultdict(float)
    for name, block in judge.layout.blocks.items():
        parts[f"{name.split()[0]}_encoder"] += float(features[block] @ weight[block])
    return {**parts, "bias": float(bias)}
