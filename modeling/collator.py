"""Pad encoded examples into a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .errors import InputError

GRAPH_INPUTS = {"graph_nodes": 3, "graph_edges": 3, "graph_concepts": 2}  # and the width of each one's rows


@dataclass
class SemanticGraphCollator:
    """Collates rows from `encode` or from the processor. Every tensor is batch-first, so a batch can be split."""

    processor: Any

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        names = self.processor.model_input_names
        if missing := [name for name in names if name not in rows[0]]:
            raise InputError(f"the rows have no {', '.join(missing)}: pass the dataset through sift_hf.encode first")
        batch = pad_inputs({name: [row[name] for row in rows] for name in names}, self.processor.tokenizer.pad_token_id)
        label_name = "labels" if "labels" in rows[0] else "label"
        if rows[0].get(label_name) is not None:
            batch["labels"] = torch.stack([torch.as_tensor(row[label_name]) for row in rows])
        return batch


def pad_inputs(inputs: Mapping[str, Sequence[Any]], pad_token_id: int) -> dict[str, torch.Tensor]:
    """Pad on the right. There is always one row of nodes at least, for the pooling to run over."""
    batch = {}
    for name, rows in inputs.items():
        shape = [len(rows), max([int(name != "graph_concepts"), *map(len, rows)])]
        if name in GRAPH_INPUTS:
            padded = np.full([*shape, GRAPH_INPUTS[name]], -1, dtype=np.int64)
        else:
            padded = np.full(shape, pad_token_id if name == "input_ids" else 0, dtype=np.int64)
        for index, row in enumerate(rows):
            if len(row) > 0:
                padded[index, : len(row)] = np.stack(row) if getattr(row, "dtype", None) == np.dtype("O") else row
        batch[name] = torch.from_numpy(padded)
    return batch
