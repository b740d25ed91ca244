"""Pad encoded examples into a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .errors import InputError

GRAPH_INPUTS = ("graph_nodes", "graph_edges", "graph_concepts")
MATCH_INPUTS = ("match_evidence", "match_marks")
JUDGE_INPUTS = ("nli_tokens", "sentence_tokens")
ROW_WIDTHS = {"graph_nodes": 3, "graph_edges": 3, "graph_concepts": 2, "text_characters": 2, "word_targets": 2}
ROW_WIDTHS |= dict.fromkeys(MATCH_INPUTS, 2) | dict.fromkeys(JUDGE_INPUTS, 4)


@dataclass
class SemanticGraphCollator:
    """Collates rows from `encode` or from the processor. Every tensor is batch-first, so a batch can be split."""

    processor: Any

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        config = self.processor.config
        names = self.processor.input_names(with_graphs=config.needs_graphs or "graph_nodes" in rows[0])
        if missing := [name for name in names if name not in rows[0]]:
            raise InputError(f"the rows have no {', '.join(missing)}: pass the dataset through sift_hf.encode first")
        names += ["word_targets"] * ("word_targets" in rows[0])
        batch = pad_inputs({name: [row[name] for row in rows] for name in names}, self.processor.tokenizer.pad_token_id)
        # `add_encoder_states` stores float32 as bytes, which Arrow hands over far faster than lists.
        if "encoder_states" in rows[0]:
            length = 1 + (batch["graph_nodes"].shape[1] if "graph_nodes" in batch else 0)
            states = _unpack([row["encoder_states"] for row in rows], length * config.hidden_size)
            batch["encoder_states"] = states.unflatten(1, (length, -1))
        if "parser_states" in rows[0]:
            states = _unpack([row["parser_states"] for row in rows], len(rows[0]["parser_states"]) // 4)
            batch["parser_states"] = states.unflatten(1, (config.num_texts, -1))
        if "encoder_logits" in rows[0]:
            batch["encoder_logits"] = _unpack([row["encoder_logits"] for row in rows], config.num_labels)
        if "judge_features" in rows[0]:
            batch["judge_features"] = _unpack(
                [row["judge_features"] for row in rows], len(rows[0]["judge_features"]) // 4
            )
        label_name = "labels" if "labels" in rows[0] else "label"
        if rows[0].get(label_name) is not None:
            batch["labels"] = torch.stack([torch.as_tensor(row[label_name]) for row in rows])
        return batch


def _unpack(rows: Sequence[bytes], width: int) -> torch.Tensor:
    padded = np.zeros((len(rows), width), dtype=np.float32)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row) // 4] = np.frombuffer(row, dtype=np.float32)
    return torch.from_numpy(padded)


def pad_inputs(inputs: Mapping[str, Sequence[Any]], pad_token_id: int, length: int = 1) -> dict[str, torch.Tensor]:
    """Pad on the right, the wordpieces to `length` at least. There is always a row of nodes, for the pooling."""
    batch = {}
    for name, rows in inputs.items():
        least = 0 if name == "graph_concepts" else 1 if name in ROW_WIDTHS else length
        shape = [len(rows), max([least, *map(len, rows)])]
        if name in ROW_WIDTHS:
            padded = np.full([*shape, ROW_WIDTHS[name]], -1, dtype=np.int64)
        else:
            padded = np.full(shape, pad_token_id if name == "input_ids" else 0, dtype=np.int64)
        for index, row in enumerate(rows):
            if len(row) > 0:
                padded[index, : len(row)] = np.stack(row) if getattr(row, "dtype", None) == np.dtype("O") else row
        batch[name] = torch.from_numpy(padded)
    return batch
