"""Run the judge's frozen encoders once for each row, and keep what they give in the cache."""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from datasets import Dataset, Features, Value

from ...modeling.inputs_collator import JUDGE_INPUTS, pad_inputs
from ..cache import map_rows, weights_hash
from ..store import Store

# Part of the cache key: raise it when the same tokens and weights start to give other features.
_FEATURES_VERSION = 2
_BATCH_ROWS = 128


def add_judge_features(splits: Mapping[str, Dataset], judge: Any) -> dict[str, Dataset]:
    """To rows of `encode`. Each row is looked up by itself, so other samples and folds of them cost nothing."""
    encoders = [_FEATURES_VERSION, judge.pooling, judge.layout, judge.nli.config.id2label]
    encoders += map(weights_hash, (judge.nli, judge.sentence))
    name = f"judge-{hashlib.sha256(json.dumps(encoders).encode()).hexdigest()[:16]}"
    compute = partial(
        _features, judge, Store(name, lambda value: np.frombuffer(value, np.float32).reshape(judge.layout.width))
    )
    return {
        split_name: map_rows(
            split,
            compute,
            name,
            batched=True,
            batch_size=_BATCH_ROWS,
            features=Features({**split.features, "judge_features": Value("large_binary")}),
            desc="Running the frozen encoders",
        )
        for split_name, split in splits.items()
    }


def _features(judge: Any, store: Store, batch: Mapping[str, list[Any]]) -> dict[str, list[bytes]]:
    """As float32 bytes, which Arrow hands over far faster than lists."""
    rows = list(zip(*(batch[name] for name in JUDGE_INPUTS), strict=True))
    keys = [hashlib.sha256(json.dumps(row).encode()).digest() for row in rows]
    found = {key: store.get(key) for key in keys}
    if new := {key: row for key, row in zip(keys, rows, strict=True) if found[key] is None}:
        padded = pad_inputs(dict(zip(JUDGE_INPUTS, zip(*new.values(), strict=True), strict=True)), pad_token_id=0)
        with torch.no_grad():
            features = judge.encode(*(tokens.to(judge.out_proj.weight.device) for tokens in padded.values()))
        found.update(zip(new, features.float().cpu().numpy(), strict=True))
        store.put({key: found[key].tobytes() for key in new})
    return {"judge_features": [found[key].tobytes() for key in keys]}
