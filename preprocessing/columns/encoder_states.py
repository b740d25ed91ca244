"""Run a frozen encoder once over a dataset, and keep its states on disk."""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

import torch
from datasets import Dataset, Features, Value, concatenate_datasets

from ...modeling.errors import InputError
from ...modeling.inputs_collator import MATCH_INPUTS, pad_inputs
from ...modeling.processing_sift import SemanticGraphProcessor
from ..cache import map_rows, weights_hash, writable_cache_folder
from .access import like, splits_of

AnyDataset = TypeVar("AnyDataset")

# Part of the cache key: raise it when the same rows and weights start to give other states.
_STATES_VERSION = 1


def add_encoder_states(
    dataset: AnyDataset, model: Any, processor: SemanticGraphProcessor, batch_size: int = 64
) -> AnyDataset:
    """Add what a frozen model takes from its encoder to the rows of `encode`, so that no epoch runs it again.

    The states go to a file in the `datasets` cache: four bytes times the hidden size for each example and each node.
    """
    if model.config.encoder_mode != "frozen":
        raise InputError(f"stored states need encoder_mode frozen, and the model's is {model.config.encoder_mode}")
    splits = splits_of(dataset)
    if not all(isinstance(split, Dataset) for split in splits.values()):
        raise InputError("a stream cannot keep states; train on it as it is, and the model encodes each batch")
    digest = hashlib.sha256(json.dumps([_STATES_VERSION, getattr(model.parser, "fingerprint", None)]).encode())
    if torch.is_autocast_enabled(model.device.type):
        digest.update(str(torch.get_autocast_dtype(model.device.type)).encode())
    digest.update(weights_hash(getattr(model, model.base_model_prefix)).encode())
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
