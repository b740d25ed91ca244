"""The text-classification pipeline, from raw text or from text with graphs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch
from transformers import TextClassificationPipeline
from transformers.pipelines.text_classification import ClassificationFunction

from .errors import InputError, excerpt
from .prediction import REGRESSION, Example, problem_type_of
from .prediction_torch import TorchPredictor
from .processing_sift import SemanticGraphProcessor


class SemanticGraphPipeline(TextClassificationPipeline):
    """Takes a string, or a dict of "text" with any of "text_pair", "graph" and "graph_pair", or a list of those.

    Every answer about a text that was cut has `"truncated": True`, and one about a text in a language that the model
    does not know `"not_english": True`.
    `precision` is "auto", "float32", "bfloat16" or "int8", for the encoder and the parser.
    """

    _load_tokenizer = False
    _load_processor = True

    def __init__(self, model: Any, precision: str | None = None, **kwargs: Any) -> None:
        tokenizer = kwargs.pop("tokenizer", None) or kwargs["processor"].tokenizer
        kwargs["processor"] = SemanticGraphProcessor.from_config(model.config, tokenizer)
        super().__init__(model=model, tokenizer=tokenizer, **kwargs)
        self.predictor = TorchPredictor(self.model, kwargs["processor"], precision=precision)

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        if isinstance(inputs, Sequence) and not isinstance(inputs, str):  # such as a dataset's column
            return super().__call__(list(inputs), **kwargs) if len(inputs) > 0 else []
        return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(
        self, function_to_apply: Any = None, top_k: Any = "", **options: Any
    ) -> tuple[Any, Any, Any]:
        lengths = {name: options.pop(name) for name in ("padding", "truncation", "max_length") if name in options}
        if "precision" in options:
            raise InputError("give precision when the pipeline is made, since it converts the weights once")
        if options:
            raise InputError(f"the pipeline takes no {', '.join(sorted(options))}")
        _, forward_params, postprocess_params = super()._sanitize_parameters(function_to_apply, top_k)
        return lengths, forward_params, postprocess_params

    def run_single(self, inputs: Any, preprocess_params: Any, forward_params: Any, postprocess_params: Any) -> Any:
        return next(self.get_iterator([inputs], 0, 1, preprocess_params, forward_params, postprocess_params))

    def get_iterator(
        self,
        inputs: Iterable[Any],
        num_workers: int,
        batch_size: int,
        preprocess_params: Any,
        forward_params: Any,
        postprocess_params: Any,
    ) -> Iterator[Any]:
        # The stock batching would parse one text at a time, and pad with zeros, which are real edges.
        if problem_type_of(self.model.config) == REGRESSION:  # or a config that names none would get a sigmoid
            postprocess_params = {"function_to_apply": ClassificationFunction.NONE, **postprocess_params}
        for prediction in self.predictor(map(self._as_example, inputs), batch_size, **preprocess_params):
            answer = self.postprocess({"logits": torch.from_numpy(prediction.logits)[None]}, **postprocess_params)
            for label in answer if isinstance(answer, list) else [answer]:
                label |= prediction.flags(self.model.config)
            yield answer

    def _as_example(self, item: Any) -> Example:
        config, given = self.model.config, item if isinstance(item, Mapping) else {"text": item}
        pair: Any = given.get("text_pair")
        has_pair = isinstance(pair, str) if config.sentence_pair else pair is not None
        if not isinstance(given.get("text"), str) or has_pair != config.sentence_pair:
            takes = 'pairs, as {"text": …, "text_pair": …}' if config.sentence_pair else "single texts"
            raise InputError(f"this model takes {takes}; got {excerpt(item)}")
        graphs = [given.get("graph"), given.get("graph_pair")][: config.num_texts]
        if config.needs_graphs and self.predictor.parser is None and any(graph is None for graph in graphs):
            keys = '"graph" and "graph_pair"' if config.sentence_pair else '"graph"'
            formalism = config.formalism or "own"
            raise InputError(f"this model carries no parser: give each text's {formalism} graph with it, as {keys}")
        return Example([given["text"], pair][: config.num_texts], graphs)
