"""The judge's features for rows, from the caches."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sift_hf.modeling.config_options import NLI_ENCODER, SENTENCE_ENCODER
from sift_hf.modeling.judge_features import FeatureLayout, encoder_features
from sift_hf.modeling.match_evidence import judge_evidence
from sift_hf.training.linear.judge_priors import JudgeFeatures
from sift_hf.training.linear.matcher import count_matrix

from .evidence import EVIDENCE, evidence_for
from .frozen import outputs_of
from .sets import Row


def features_of(
    output: Path,
    rows: Sequence[Row],
    control: str | None,
    encoders: Sequence[str | None] = (NLI_ENCODER, SENTENCE_ENCODER),
) -> tuple[JudgeFeatures, float]:
    """And the seconds that they take. Zeros stand for a missing encoder. Without a `control` there is no evidence."""
    has_pairs = len(rows[0].texts) == 2
    blank = np.zeros((len(rows), 1 + has_pairs, 3), np.float32), 0.0
    (judged, embedded), seconds = zip(
        *(outputs_of(name, output, rows) if name else blank for name in encoders), strict=True
    )
    layout = FeatureLayout(judged.shape[-1] - 2 * has_pairs, embedded.shape[-1], has_pairs)
    evidence = EVIDENCE if control and has_pairs else judge_evidence(())
    found, matching = evidence_for(output, rows, control) if control and has_pairs else ([[] for _ in rows], 0.0)
    counts = count_matrix(found, evidence.num_features)
    return JudgeFeatures(layout, encoder_features(judged, embedded), evidence, counts), sum(seconds) + matching
