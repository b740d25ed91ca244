"""Frozen encoders' outputs for rows, computed once and kept with the processor time that each row took."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from sift_hf.modeling.config_variants import SENTENCE_ENCODER
from sift_hf.modeling.cpu_precision import Precision
from sift_hf.modeling.encoder_batching import batched
from sift_hf.modeling.judge_encoders import (
    embed_sentences,
    judge_pairs,
    pool_nli_states,
    sentence_settings,
)
from sift_hf.modeling.judge_inputs import Reading, read_apart, read_together

from .scoring import Stopwatch
from .sets import Row
from .splits import Split

LARGE_NLI_ENCODER = "FacebookAI/roberta-large-mnli"  # run with int8 products
_NLI_WINDOW = 512
_BATCH = 32

Compute = Callable[[list[list[str]]], torch.Tensor]  # from one or two columns of texts


class Outputs(NamedTuple):
    values: np.ndarray  # [row, text or direction, feature]
    seconds: float


def _padded(readings: list[Reading]) -> torch.Tensor:
    return pad_sequence([torch.tensor(reading.tokens) for reading in readings], batch_first=True, padding_value=-1)


@lru_cache(maxsize=2)
def _load(name: str) -> Compute:
    tokenizer = AutoTokenizer.from_pretrained(name)
    if name == SENTENCE_ENCODER:
        encoder, (pooling, window) = AutoModel.from_pretrained(name), sentence_settings(name)
        return lambda texts: embed_sentences(encoder, _padded(read_apart(tokenizer, texts, window or 512)), pooling)
    model = AutoModelForSequenceClassification.from_pretrained(name)
    precision = Precision([model.base_model], "int8" if name == LARGE_NLI_ENCODER else "float32", model.device)
    precision()  # converts the weights, which counts as loading

    def compute(texts: list[list[str]]) -> torch.Tensor:
        with precision():
            if len(texts) == 1:
                return pool_nli_states(model, _padded(read_apart(tokenizer, texts, _NLI_WINDOW)))
            return judge_pairs(model, _padded(read_together(tokenizer, texts, _NLI_WINDOW)))

    return compute


def outputs_of(name: str, split: Split, rows: Sequence[Row]) -> Outputs:
    with closing(sqlite3.connect(split.output / "encoded.sqlite", timeout=600)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, floats BLOB, seconds REAL)")

        def key(row: Row) -> str:
            return json.dumps([name, *row.texts])

        def look_up(row: Row) -> Any:
            return cache.execute("SELECT floats, seconds FROM outputs WHERE key = ?", [key(row)]).fetchone()

        missing = sorted((row for row in rows if not look_up(row)), key=lambda row: len("".join(row.texts)))
        for batch in batched(missing, _BATCH):
            compute, stopwatch = _load(name), Stopwatch()
            with stopwatch:
                values = compute([list(column) for column in zip(*(row.texts for row in batch), strict=True)])
            with cache:
                for row, found in zip(batch, values.numpy(), strict=True):
                    entry = [key(row), found.tobytes(), stopwatch.seconds / len(batch)]
                    cache.execute("REPLACE INTO outputs VALUES (?, ?, ?)", entry)
        floats, seconds = zip(*map(look_up, rows), strict=True)
    return Outputs(
        np.frombuffer(bytearray().join(floats), np.float32).reshape(len(rows), len(rows[0].texts), -1), sum(seconds)
    )
