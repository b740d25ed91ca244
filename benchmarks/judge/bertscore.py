"""BERTScore (Zhang et al. 2020) on roberta-base, at the layer that its authors chose for that model."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from sift_hf.modeling.batching import batched

from .scoring import Candidate
from .sets import SOURCES, Row
from .splits import Split

_ENCODER, _LAYER = "FacebookAI/roberta-base", 10


@cache
def _load() -> tuple[Any, Any]:
    tokenizer = AutoTokenizer.from_pretrained(_ENCODER, add_prefix_space=True)
    return tokenizer, AutoModel.from_pretrained(_ENCODER, num_hidden_layers=_LAYER, add_pooling_layer=False)


@torch.no_grad()
def _scores(is_symmetric: bool, rows: Sequence[Row]) -> np.ndarray:
    """F1 where the task is symmetric, and else the precision of the second text."""
    tokenizer, encoder = _load()
    states: dict[str, torch.Tensor] = {}
    for texts in batched(sorted({text for row in rows for text in row.texts}, key=len), 16):
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        found = torch.nn.functional.normalize(encoder(**inputs).last_hidden_state, dim=-1)
        states |= {text: one[mask.bool()] for text, one, mask in zip(texts, found, inputs.attention_mask, strict=True)}
    scores = []
    for first, second in (row.texts for row in rows):
        cosines = states[first] @ states[second].T
        recall, precision = cosines.amax(dim=1)[1:-1].mean(), cosines.amax(dim=0)[1:-1].mean()
        scores.append(2 * precision * recall / (precision + recall) if is_symmetric else precision)
    return np.nan_to_num(scores)  # an empty text matches nothing


def bertscore(split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    yield Candidate({}, partial(_scores, SOURCES[split.name].is_symmetric), gives_probabilities=False, is_only=True)
