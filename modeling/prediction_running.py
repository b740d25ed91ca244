"""The one way to predict: examples → graphs → inputs → logits, with a flag on each example that was cut."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .cpu_precision import Precision
from .encoder_batching import batched
from .errors import InputError, at
from .graph import check_formalism, check_text
from .inputs_collator import pad_inputs
from .processing_sift import SemanticGraphProcessor


class Example(NamedTuple):
    texts: Sequence[str]  # one, or the two of a pair
    graphs: Sequence[Any]  # for each text its graph, or `None` to have it parsed


class Prediction(NamedTuple):
    example: Example  # with the graphs that the model read, if it reads any
    logits: np.ndarray  # [label]
    truncated: bool


class Predictor:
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
        self, examples: Iterable[Example], batch_size: int = 32, parse_size: int = 0, **lengths: Any
    ) -> Iterator[Prediction]:
        """Lazily, and in order. `parse_size` examples are parsed together. `lengths` are the processor's."""
        truncation, max_length = self.processor.check_lengths(**lengths)
        for rows in batched(enumerate(examples, start=1), max(batch_size, parse_size)):
            for batch in batched(self._with_graphs(rows), batch_size):
                inputs, truncated = self._inputs_naming_faults(batch, truncation, max_length)
                with self.inference():
                    logits = self.model(**inputs).logits.float().cpu().numpy().astype(float)
                yield from map(Prediction, (example for _, example in batch), logits, truncated)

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

    def _with_graphs(self, rows: list[tuple[int, Example]]) -> Iterator[tuple[int, Example]]:
        """Checked, and with a graph for every text if the model needs them, or else with none."""
        for row, example in rows:
            with at(f"row {row}"):
                for text in example.texts:
                    check_text(text)
        if not self.config.needs_graphs:
            yield from ((row, Example(example.texts, ())) for row, example in rows)
            return
        unparsed = (text for _, example in rows for text, graph in zip(*example, strict=True) if graph is None)
        parsed = self._parse(list(dict.fromkeys(unparsed)))
        for row, example in rows:
            graphs = [parsed.get(text) if graph is None else graph for text, graph in zip(*example, strict=True)]
            with at(f"row {row}"):
                for text, graph in zip(example.texts, graphs, strict=True):
                    self.processor.check(text, graph, with_graph=True)
            yield row, Example(example.texts, graphs)

    def _parse(self, texts: list[str]) -> dict[str, Any]:
        if not texts or self.parser is None:
            return {}
        graphs = list(self.parser(texts))
        if len(graphs) != len(texts):
            raise InputError(f"the parser returned {len(graphs)} graphs for {len(texts)} texts")
        return dict(zip(texts, graphs, strict=True))
