"""Frozen encoders' outputs for rows, computed once and kept with the processor time that each row took."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from sift_hf.modeling.batching import batched
from sift_hf.modeling.config_options import SENTENCE_ENCODER
from sift_hf.modeling.cpu_precision import Precision
from sift_hf.modeling.judge_encoders import embed_sentences, judge_pairs, pool_nli_states, sentence_settings
from sift_hf.modeling.judge_inputs import Reading, read_apart, read_together

from .scoring import Stopwatch
from .sets import Row

LARGE_NLI_ENCODER = "FacebookAI/roberta-large-mnli"  # run with int8 products
_NLI_WINDOW = 512
_BATCH = 32

Compute = Callable[[list[list[str]]], np.ndarray]  # from one or two columns of texts


class Outputs(NamedTuple):
    values: np.ndarray  # [row, text or direction, feature]
    seconds: float


def _tokens(readings: list[Reading]) -> list[Any]:
    return [reading.tokens for reading in readings]


@lru_cache(maxsize=2)
def _load(name: str) -> Compute:
    tokenizer = AutoTokenizer.from_pretrained(name)
    if name == SENTENCE_ENCODER:
        encoder, (pooling, window) = AutoModel.from_pretrained(name), sentence_settings(name)
        return lambda texts: embed_sentences(encoder, _tokens(read_apart(tokenizer, texts, window or 512)), pooling)
    model = AutoModelForSequenceClassification.from_pretrained(name)
    precision = Precision([model.base_model], "int8" if name == LARGE_NLI_ENCODER else "float32", model.device)
    precision()  # converts the weights, which counts as loading

    def compute(texts: list[list[str]]) -> np.ndarray:
        with precision():
            if len(texts) == 1:
                return pool_nli_states(model, _tokens(read_apart(tokenizer, texts, _NLI_WINDOW)))
            return judge_pairs(model, _tokens(read_together(tokenizer, texts, _NLI_WINDOW)))

    return compute


def outputs_of(name: str, output: Path, rows: Sequence[Row]) -> Outputs:
    with closing(sqlite3.connect(output / "encoded.sqlite", timeout=600)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, floats BLOB, seconds REAL)")

        def key(row: Row) -> str:
            return json.dumps([name, *row.texts])

        def look_up(row: Row) -> Any:
            """Both directions are read, so a pair's mirror image serves too."""
            query = "SELECT floats, seconds FROM outputs WHERE key = ?"
            if (found := cache.execute(query, [key(row)]).fetchone()) or row.second is None:
                return found
            found = cache.execute(query, [key(row._replace(first=row.second, second=row.first))]).fetchone()
            return found and (found[0][len(found[0]) // 2 :] + found[0][: len(found[0]) // 2], found[1])

        missing = sorted((row for row in rows if not look_up(row)), key=lambda row: len("".join(row.texts)))
        for batch in batched(missing, _BATCH):
            compute, stopwatch = _load(name), Stopwatch()
            with stopwatch:
                values = compute([list(column) for column in zip(*(row.texts for row in batch), strict=True)])
            with cache:
                for row, found in zip(batch, values, strict=True):
                    entry = [key(row), found.tobytes(), stopwatch.seconds / len(batch)]
                    cache.execute("REPLACE INTO outputs VALUES (?, ?, ?)", entry)
        floats, seconds = zip(*map(look_up, rows), strict=True)
    return Outputs(
        np.frombuffer(bytearray().join(floats), np.float32).reshape(len(rows), len(rows[0].texts), -1), sum(seconds)
    )
