"""The two parsers that probing compares. They see nothing but the encoder's states."""

from typing import Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..modeling.modeling_parser import BiaffineParser

CEILING = {"arc_dim": 512, "label_dim": 128, "surface_features": False}
PROBE = {"arc_dim": None, "label_dim": None, "surface_features": False}


class Probe(BiaffineParser):
    """A parser over a frozen encoder, which therefore reads each sentence once. Probes of one encoder share `seen`."""

    seen: dict[tuple[int, ...], Tensor]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.eval().requires_grad_(False)
        return self

    def embed_words(self, input_ids: Tensor, word_ids: Tensor, shape_ids: Tensor) -> Tensor:
        keys = [
            tuple(torch.cat([pieces[words >= 0], words[words >= 0]]).tolist())
            for pieces, words in zip(input_ids, word_ids, strict=True)
        ]
        if new := [row for row, key in enumerate(keys) if key not in self.seen]:
            states = super().embed_words(input_ids[new], word_ids[new], shape_ids[new])
            for row, words in zip(new, states.cpu(), strict=True):
                self.seen[keys[row]] = words[: int(word_ids[row].max()) + 1].clone()
        return pad_sequence([self.seen[key] for key in keys], batch_first=True).to(input_ids.device)
