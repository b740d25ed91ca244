"""The systems whose encoders stay frozen: with no labels, and under the judge's linear head."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from scipy import special

from sift_hf.fitting.folds import text_groups
from sift_hf.fitting.judge import fit_judge
from sift_hf.fitting.judge_head import Features
from sift_hf.fitting.matcher import count_matrix
from sift_hf.modeling.config_variants import NLI_ENCODER, SENTENCE_ENCODER
from sift_hf.modeling.judge_encoders import FeatureLayout, encoder_features
from sift_hf.modeling.match_evidence import judge_evidence
from sift_hf.preprocessing.columns.labels import SINGLE_LABEL

from .evidence import EVIDENCE, evidence_for
from .frozen import LARGE_NLI_ENCODER, outputs_of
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
        return outputs_of(SENTENCE_ENCODER, split, rows).values.prod(axis=1).sum(axis=1)

    yield Candidate({}, predict, gives_chances=False, is_only=True)


def _entailment(name: str, split: Split, directions: str, rows: Sequence[Row]) -> np.ndarray:
    return special.expit(_DIRECTIONS[directions](outputs_of(name, split, rows).values[..., 0].astype(float)))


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
    has_pairs = SOURCES[split.name].has_pairs
    control = graph_control if has_pairs else None
    evidence = EVIDENCE if control else judge_evidence(())

    def features_of(rows: Sequence[Row]) -> tuple[Features, float]:
        blank = np.zeros((len(rows), 1 + has_pairs, 3), np.float32), 0.0
        (judged, embedded), seconds = zip(
            *(outputs_of(name, split, rows) if name else blank for name in (nli_encoder, sentence_encoder)), strict=True
        )
        layout = FeatureLayout(judged.shape[-1] - 2 * has_pairs, embedded.shape[-1], has_pairs)
        encoded = encoder_features(torch.tensor(judged), torch.tensor(embedded)).numpy()
        found, matching_seconds = evidence_for(split, rows, control) if control else ([[] for _ in rows], 0.0)
        features = Features(layout, encoded, evidence, count_matrix(found, evidence.num_features))
        return features, sum(seconds) + matching_seconds

    (features, encoding_seconds), stopwatch = features_of(train), Stopwatch()
    with stopwatch:
        groups = text_groups(*zip(*(row.texts for row in train), strict=True))
        head = fit_judge(features, np.eye(2)[[row.label for row in train]], SINGLE_LABEL, groups)

    def predict(rows: Sequence[Row]) -> np.ndarray:
        return special.softmax(head.logits(features_of(rows)[0]), axis=1)[:, 1]

    yield Candidate({}, predict, encoding_seconds + stopwatch.seconds, is_only=True)
