"""Run a frozen encoder once over a dataset, and keep its states on disk."""

import hashlib
from typing import Any, TypeVar

import torch
from datasets import Dataset, Features, Value
from datasets.fingerprint import Hasher

from ..modeling.collator import SemanticGraphCollator
from ..modeling.errors import InputError
from ..modeling.processing_sift import SemanticGraphProcessor
from .columns import like, splits_of
from .graph_cache import writable_cache_folder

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
    is_hidden, collate = model.config.sift_variant == "hidden", SemanticGraphCollator(processor)
    names = ["encoder_states", *["parser_states"] * is_hidden]

    @torch.no_grad()
    def compute(batch: dict[str, list[Any]]) -> dict[str, list[bytes]]:
        columns = {name: batch[name] for name in processor.model_input_names if name in batch}
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        inputs = {name: tensor.to(model.device) for name, tensor in collate(rows or [{}]).items()}
        inputs.pop("graph_edges", None)
        characters = inputs.pop("text_characters", None)
        states = zip(model.embed(**inputs), rows, strict=True)
        found = [[vectors[: 1 + len(row.get("graph_nodes", ()))] for vectors, row in states]]
        found += [model.pool_parser_states(characters)] if is_hidden else []
        return {name: list(map(_to_bytes, tensors)) for name, tensors in zip(names, found, strict=True)}

    identity = [
        _STATES_VERSION,
        names,
        _weights_hash(model.roberta),
        is_hidden and model.parser and model.parser.fingerprint,
    ]
    added = {}
    for name, split in splits.items():
        fingerprint = Hasher.hash([*identity, split._fingerprint])
        added[name] = split.with_format(None).map(
            compute,
            batched=True,
            batch_size=batch_size,
            features=Features({**split.features, **dict.fromkeys(names, Value("large_binary"))}),
            # Without a file, `map` would keep the states of an in-memory dataset in memory.
            cache_file_name=str(writable_cache_folder() / f"states-{fingerprint}.arrow"),
            new_fingerprint=fingerprint,
            desc="Running the frozen encoder",
        )
    return like(dataset, added)


def _to_bytes(tensor: torch.Tensor) -> bytes:
    return tensor.float().cpu().numpy().tobytes()


def _weights_hash(module: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
    return digest.hexdigest()
