"""The systems whose encoders stay frozen: with no labels, and under the judge's linear head."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy import special

from sift_hf.inference.ready import SUPPORTED, SYMMETRIC_PRIOR
from sift_hf.modeling.config_options import NLI_ENCODER, SENTENCE_ENCODER
from sift_hf.modeling.prediction import SINGLE_LABEL
from sift_hf.training.linear.judge import fit_judge
from sift_hf.training.linear.solver import text_groups

from .features import features_of
from .frozen import LARGE_NLI_ENCODER, outputs_of
from .heads import CONTROLS, head_for, probabilities
from .scoring import Candidate, Stopwatch
from .sets import SOURCES, Row
from .splits import Split

_DIRECTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "forward": lambda log_odds: log_odds[:, 0],
    "mean": lambda log_odds: log_odds.mean(axis=1),
    "least": lambda log_odds: log_odds.min(axis=1),
}


def cosine(split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    def predict(rows: Sequence[Row]) -> np.ndarray:
        return outputs_of(SENTENCE_ENCODER, split.output, rows).values.prod(axis=1).sum(axis=1)

    yield Candidate({}, predict, gives_probabilities=False, is_only=True)


def _entailment(name: str, split: Split, directions: str, rows: Sequence[Row]) -> np.ndarray:
    return special.expit(_DIRECTIONS[directions](outputs_of(name, split.output, rows).values[..., 0].astype(float)))


def nli(split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    for directions in _DIRECTIONS:
        yield Candidate({"directions": directions}, partial(_entailment, NLI_ENCODER, split, directions))


def large_nli(split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    """It is told whether the task is symmetric, since reading dev rows would take it a third longer."""
    directions = "mean" if SOURCES[split.name].is_symmetric else "forward"
    yield Candidate(
        {"directions": directions}, partial(_entailment, LARGE_NLI_ENCODER, split, directions), is_only=True
    )


def under_head(
    nli_encoder: str | None,
    sentence_encoder: str | None,
    split: Split,
    train: Sequence[Row],
    seed: int,
    graph_control: str | None = None,
) -> Iterator[Candidate]:
    """The judge's fit, with zeros in place of a missing encoder. Without a `graph_control` it has no evidence."""
    encoders = (nli_encoder, sentence_encoder)
    (features, encoding_seconds), stopwatch = features_of(split.output, train, graph_control, encoders), Stopwatch()
    with stopwatch:
        groups = text_groups(*zip(*(row.texts for row in train), strict=True))
        heads = [head_for(task, split.name) for task in (SYMMETRIC_PRIOR, SUPPORTED)]
        head = fit_judge(features, np.eye(2)[[row.label for row in train]], SINGLE_LABEL, groups, ready=heads)

    def predict(rows: Sequence[Row]) -> np.ndarray:
        return special.softmax(head.logits(features_of(split.output, rows, graph_control, encoders)[0]), axis=1)[:, 1]

    yield Candidate({}, predict, encoding_seconds + stopwatch.seconds, is_only=True)


def ready(control: str, split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    head = head_for(SYMMETRIC_PRIOR if SOURCES[split.name].is_symmetric else SUPPORTED, split.name, control)

    def predict(rows: Sequence[Row]) -> np.ndarray:
        features, _ = features_of(split.output, rows, CONTROLS[control])
        return probabilities(head, features)

    yield Candidate({}, predict, is_only=True)
