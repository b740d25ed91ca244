"""A transformer encoder: its table of embeddings in NumPy, and its layers in ONNX Runtime."""

from collections.abc import Mapping

import numpy as np
from tokenizers import Tokenizer

from .parts import Parts


class OnnxEncoder:
    def __init__(self, parts: Parts, name: str) -> None:
        self.session, self.tokenizer = parts.start(name), Tokenizer.from_str(parts.tokenizers[name])
        self.embeddings, self.scales = parts.arrays[f"{name}-embeddings"], parts.arrays.get(f"{name}-embedding-scales")
        self.input_names = [given.name for given in self.session.get_inputs()]

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        embedded = self.embeddings[inputs["input_ids"]]
        if self.scales is not None:  # the table is int8
            embedded = embedded * self.scales[inputs["input_ids"]]
        available = {**inputs, "inputs_embeds": embedded}
        return self.session.run(None, {name: available[name] for name in self.input_names})
