"""The biaffine parser, without PyTorch."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from ..modeling.encoder_batching import group_by_length
from ..modeling.graph import Graph
from ..modeling.parser_decoding import Parse, decode, parse_texts
from ..modeling.parser_inputs import WordEncoder
from ..modeling.parser_words import MAX_SENTENCE_WORDS
from .encoder import OnnxEncoder
from .parts import Parts

_MAX_BATCH_PIECES, _MAX_PADDING = 1024, 0.15


class OnnxParser:
    """Call it on a list of texts for their graphs."""

    def __init__(self, parts: Parts) -> None:
        self.config = SimpleNamespace(**parts.settings["parser"])
        self.formalism = self.config.formalism
        self.encoder, self.labeller = OnnxEncoder(parts, "parser"), parts.start("parser-labels")
        self.word_encoder = WordEncoder(self.encoder.tokenizer, self.config.max_wordpieces)

    def __call__(self, texts: Sequence[str]) -> list[Graph]:
        max_words = min(MAX_SENTENCE_WORDS, self.config.max_wordpieces - 2)
        return parse_texts(texts, self.parse_words, max_words, self.formalism)

    def parse_words(self, sentences: Sequence[Sequence[str]]) -> list[Parse]:
        parses: dict[int, Parse] = {}
        for group in group_by_length(list(map(self.word_encoder.length, sentences)), _MAX_BATCH_PIECES, _MAX_PADDING):
            parses.update(zip(group, self._parse_batch([sentences[index] for index in group]), strict=True))
        return [parses[index] for index in range(len(sentences))]

    def _parse_batch(self, sentences: list[Sequence[str]]) -> list[Parse]:
        inputs = self.word_encoder(sentences)
        word_ids = inputs["word_ids"]
        is_of_word = word_ids[:, None, :] == np.arange(word_ids.max() + 1)[:, None]
        inputs |= {
            "attention_mask": (word_ids >= 0).astype(np.int64),
            "token_type_ids": np.zeros_like(word_ids),
            "word_shares": (is_of_word / is_of_word.sum(axis=2, keepdims=True).clip(min=1)).astype(np.float32),
        }
        arc_scores, as_heads, as_dependents = self.encoder(inputs)

        def score_labels(arcs: np.ndarray) -> np.ndarray:
            row, head, dependent = arcs.T
            pairs = {"heads": as_heads[row, head], "dependents": as_dependents[row, dependent]}
            return self.labeller.run(None, pairs)[0]

        return decode(arc_scores, list(map(len, sentences)), score_labels, self.config)
