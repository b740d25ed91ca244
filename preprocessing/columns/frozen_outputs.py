"""Add what a frozen encoder gives for each row, so that training need not run it again."""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from datasets import Dataset, Features, Value, concatenate_datasets

from ...modeling.errors import InputError
from ...modeling.inputs_collator import JUDGE_INPUTS, MATCH_INPUTS, pad_inputs
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification
from ...modeling.processing_sift import SemanticGraphProcessor
from ..cache import Store, map_rows, writable_cache_folder
from .access import like, splits_of

AnyDataset = TypeVar("AnyDataset")

# Part of the cache key: raise it when the same rows and weights start to give other states.
_STATES_VERSION = 1

# Part of the cache key: raise it when the same tokens and weights start to give other features.
_FEATURES_VERSION = 2
_BATCH_ROWS = 128


def add_encoder_states(
    dataset: AnyDataset,
    model: SemanticGraphForSequenceClassification,
    processor: SemanticGraphProcessor,
    batch_size: int = 64,
) -> AnyDataset:
    """Run a frozen model's encoder once, so that no epoch runs it again.

    Args:
        dataset: From `encode`.
        model, processor: Those that will train on it.
        batch_size: The rows that the encoder takes at once.

    Returns:
        The dataset with the encoder's outputs. They go to a file in the `datasets` cache: four bytes times the hidden
        size for each example and each node.
    """
    if model.config.encoder_mode != "frozen":
        raise InputError(f"stored states need encoder_mode frozen, and the model's is {model.config.encoder_mode}")
    splits = splits_of(dataset)
    if not all(isinstance(split, Dataset) for split in splits.values()):
        raise InputError("a stream cannot keep states; train on it as it is, and the model encodes each batch")
    digest = hashlib.sha256(json.dumps([_STATES_VERSION, getattr(model.parser, "fingerprint", None)]).encode())
    if torch.is_autocast_enabled(model.device.type):
        digest.update(str(torch.get_autocast_dtype(model.device.type)).encode())
    digest.update(_weights_hash(getattr(model, model.base_model_prefix)).encode())
    compute = partial(_compute_states, model, processor.tokenizer.pad_token_id)
    names = ["encoder_states"]
    if model.config.has_stock_head:
        names.append("encoder_logits")
    if model.config.variant_spec.reads_parser_states:
        names.append("parser_states")
    added = {}
    for name, split in splits.items():
        if missing := set(processor.model_input_names) - set(split.column_names):
            raise InputError(f"the rows have no {min(missing)}: pass the dataset through sift_hf.encode first")
        # The edges, the matching and the labels play no part, so a model and its controls share one file.
        read = [column for column in processor.model_input_names if column not in ("graph_edges", *MATCH_INPUTS)]
        inputs = split.with_format(None).select_columns(read)
        key = digest.copy()
        for batch in inputs.iter(1000):
            key.update(json.dumps(batch).encode())
        states = map_rows(
            inputs,
            compute,
            key.hexdigest(),
            batched=True,
            batch_size=batch_size,
            remove_columns=inputs.column_names,
            features=Features(dict.fromkeys(names, Value("large_binary"))),
            # Without a file, `map` would keep the states of an in-memory dataset in memory.
            cache_file_name=str(writable_cache_folder() / f"states-{key.hexdigest()[:16]}.arrow"),
            desc="Running the frozen encoder",
        )
        others = split.remove_columns([column for column in names if column in split.column_names])
        added[name] = concatenate_datasets([others, states], axis=1)
    return like(dataset, added)


@torch.no_grad()
def _compute_states(model: Any, pad_token_id: int, batch: Mapping[str, list[Any]]) -> dict[str, list[bytes]]:
    inputs = {name: tensor.to(model.device) for name, tensor in pad_inputs(batch, pad_token_id).items()}
    characters = inputs.pop("text_characters", None)
    nodes = batch.get("graph_nodes") or [[]] * len(batch["input_ids"])
    encoded = model.encode(**inputs)
    rows = zip(encoded.states, nodes, strict=True)
    states = {"encoder_states": [_to_bytes(vectors[: 1 + len(real)]) for vectors, real in rows]}
    if encoded.logits is not None:
        states["encoder_logits"] = list(map(_to_bytes, encoded.logits))
    if characters is not None:
        states["parser_states"] = list(map(_to_bytes, model.pool_parser_states(characters)))
    return states


def _to_bytes(tensor: torch.Tensor) -> bytes:
    return tensor.float().cpu().numpy().tobytes()


def add_judge_features(splits: Mapping[str, Dataset], judge: Any) -> dict[str, Dataset]:
    """To rows of `encode`. Each row is looked up by itself, so other samples and folds of them cost nothing."""
    encoders = [_FEATURES_VERSION, judge.pooling, judge.layout, judge.nli.config.id2label]
    encoders += map(_weights_hash, (judge.nli, judge.sentence))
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


def _weights_hash(module: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
    return digest.hexdigest()[:16]
