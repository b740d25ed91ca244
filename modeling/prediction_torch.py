"""The one way to predict: examples → graphs → inputs → logits, with a flag on each example that was cut."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .batching import batched
from .cpu_precision import Precision
from .errors import InputError, at
from .graph import check_formalism
from .inputs_collator import JUDGE_INPUTS, pad_inputs
from .judge_encoders import embed_sentences
from .judge_features import FeatureLayout
from .judge_inputs import read_apart, read_for_judge
from .prediction import Example, LinearHead, Prediction, with_graphs
from .processing_sift import SemanticGraphProcessor
from .verifier_marks import word_verdicts


class TorchPredictor:
    """Runs a model on examples, and leaves the model and the parser as they are.

    `parser` stands in for the model's own. `precision` is for the encoder and the parser; `None` is the model's own.
    """

    def __init__(
        self, model: Any, processor: SemanticGraphProcessor, parser: Any = None, precision: str | None = None
    ) -> None:
        if precision is not None and model.dtype != torch.float32:  # it was saved in half precision
            model = copy.deepcopy(model).float()
        self.model, self.processor, self.config = model, processor, model.config
        processor.share_with(model)
        self.precision = Precision.of_classifier(model, precision)
        self.parser = model.parser if parser is None else parser
        if self.config.needs_graphs:
            check_formalism(getattr(self.parser, "formalism", None), self.config.formalism)
        if precision is not None and hasattr(self.parser, "set_precision") and model.device.type == "cpu":
            self.parser = copy.copy(self.parser)  # which shares its weights
            self.parser.set_precision(self.precision.name)

    def __call__(
        self, examples: Iterable[Example], batch_size: int = 32, parse_size: int = 0, first_row: int = 1, **lengths: Any
    ) -> Iterator[Prediction]:
        """Lazily, and in order. `parse_size` examples are parsed together. `lengths` are the processor's."""
        truncation, max_length = self.processor.check_lengths(**lengths)
        for rows in batched(enumerate(examples, start=first_row), max(batch_size, parse_size)):
            for batch in batched(with_graphs(rows, self.config, self.parser), batch_size):
                inputs, truncated = self._inputs_naming_faults(batch, truncation, max_length)
                with self.inference():
                    output = self.model(**inputs, **{"output_word_logits": True} if self.config.is_verifier else {})
                examples, logits = [example for _, example in batch], _array(output.logits).astype(float)
                words = self._words(examples, output, truncation, max_length)
                yield from map(Prediction, examples, logits, truncated, words)

    def _words(self, examples: Sequence[Example], output: Any, *lengths: Any) -> Iterable[Any]:
        if not self.config.is_verifier:
            return repeat(())
        texts = list(zip(*(example.texts for example in examples), strict=True))
        pieces = [one.pieces for one in self.processor.wordpieces(texts, *lengths)]
        return map(word_verdicts, texts[1], _array(output.word_logits), pieces)

    @contextmanager
    def inference(self) -> Iterator[None]:
        """In here the model runs in eval mode and in the chosen precision."""
        was_training = self.model.training
        try:
            if was_training:
                self.model.eval()
            with torch.no_grad(), self.precision():
                yield
        finally:
            if was_training:
                self.model.train()

    def inputs(self, examples: Sequence[Example], *lengths: Any) -> tuple[dict[str, Tensor], list[bool]]:
        """The model's tensors for examples that have their graphs, and whether each was cut."""
        texts, graphs = (list(zip(*column, strict=True)) for column in zip(*examples, strict=True))
        features = self.processor.featurise(texts, graphs, *lengths)
        truncated = features.pop("truncated")
        padded = pad_inputs(features, self.processor.tokenizer.pad_token_id)
        return {name: tensor.to(self.model.device) for name, tensor in padded.items()}, truncated

    def _inputs_naming_faults(
        self, rows: list[tuple[int, Example]], *lengths: Any
    ) -> tuple[dict[str, Tensor], list[bool]]:
        try:
            return self.inputs([example for _, example in rows], *lengths)
        except InputError:
            for row, example in rows:
                with at(f"row {row}"):
                    self.inputs([example], *lengths)
            raise

    @property
    def precision_name(self) -> str:
        return self.precision.name

    def would_cut(self, texts: Sequence[Sequence[str]]) -> list[bool]:
        return self.processor.would_cut(texts)

    @property
    def matcher_head(self) -> LinearHead:
        """As it counts in the logits."""
        share = self.model.mix.matcher_weight.item() if self.config.graph_matching else 1.0
        return LinearHead(share * _array(self.model.matcher.weight), share * _array(self.model.matcher.bias))

    @property
    def judge_head(self) -> LinearHead:
        return LinearHead(_array(self.model.judge.out_proj.weight.T), _array(self.model.judge.out_proj.bias))

    @property
    def layout(self) -> FeatureLayout:
        return self.model.judge.layout

    def judge_features(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        """[example, feature], for one or two columns of texts."""
        read = read_for_judge(self.processor.tokenizers, self.config.judge_config, texts)
        tokens = pad_inputs({name: [example[name] for example in read] for name in JUDGE_INPUTS}, pad_token_id=0)
        with self.inference():
            return _array(self.model.judge.encode(**tokens))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[text, hidden], by a judge's sentence encoder."""
        read = read_apart(self.processor.tokenizers[1], [texts], self.config.judge_config["sentence_window"])
        with self.inference():
            return embed_sentences(self.model.judge.sentence, [one.tokens for one in read], self.model.judge.pooling)[
                :, 0
            ]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
