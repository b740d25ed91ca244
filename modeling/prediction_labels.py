"""What logits say: probabilities, and each example's class, list of classes or score."""

from collections.abc import Sequence
from typing import Any

import numpy as np

SINGLE_LABEL, MULTI_LABEL, REGRESSION = "single_label_classification", "multi_label_classification", "regression"


def problem_type_of(config: Any) -> str:
    return config.problem_type or (REGRESSION if config.num_labels == 1 else SINGLE_LABEL)


def decide(logits: np.ndarray, problem_type: str) -> np.ndarray:
    """Class ids, scores, or a row of zeros and ones for each example."""
    if problem_type == REGRESSION:
        return logits[:, 0]
    return (logits > 0).astype(int) if problem_type == MULTI_LABEL else logits.argmax(axis=1)


def name_predictions(logits: np.ndarray, problem_type: str, names: Sequence[str]) -> list[Any]:
    """Each example's class, score or list of classes."""
    decided = decide(logits, problem_type).tolist()
    if problem_type == MULTI_LABEL:
        return [[name for name, chosen in zip(names, row, strict=True) if chosen] for row in decided]
    return decided if problem_type == REGRESSION else [names[index] for index in decided]


def probabilities(logits: np.ndarray, problem_type: str) -> np.ndarray:
    """Along the last axis: a softmax, or with lists of classes each one's sigmoid."""
    if problem_type == MULTI_LABEL:
        return np.exp(logits - np.logaddexp(logits, 0))
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
