"""The text-classification pipeline, from raw text or from text with graphs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from transformers import BatchEncoding, TextClassificationPipeline

from .cpu_precision import Precision
from .encoder_batching import batched
from .errors import InputError, excerpt
from .processing_sift import SemanticGraphProcessor

_GRAPH_OF = {"text": "graph", "text_pair": "graph_pair"}


class SemanticGraphPipeline(TextClassificationPipeline):
    """Takes a string, or a dict of "text" with any of "text_pair", "graph" and "graph_pair", or a list of those.

    `precision` is "auto", "float32", "bfloat16" or "int8", for the encoder and the parser.
    """

    _load_tokenizer = False
    _load_processor = True

    def __init__(self, model: Any, precision: str | None = None, **kwargs: Any) -> None:
        tokenizer = kwargs.pop("tokenizer", None) or kwargs["processor"].tokenizer
        kwargs["processor"] = SemanticGraphProcessor.from_config(model.config, tokenizer)
        super().__init__(model=model, tokenizer=tokenizer, **kwargs)
        self.precision = Precision.of_classifier(self.model, precision)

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

    def preprocess(self, inputs: Any, **lengths: Any) -> BatchEncoding:
        return self.featurise([inputs], **lengths)

    def _forward(self, model_inputs: Any) -> Any:
        with self.precision():
            return super()._forward(model_inputs)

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
        for batch in batched(inputs, batch_size):
            for logits in self.forward(self.featurise(batch, **preprocess_params), **forward_params)["logits"]:
                yield self.postprocess({"logits": logits[None]}, **postprocess_params)

    def featurise(self, inputs: list[Any], **lengths: Any) -> BatchEncoding:
        examples = [self._as_example(item) for item in inputs]
        names = list(_GRAPH_OF)[: self.model.config.num_texts]
        columns = {name: [example[name] for example in examples] for name in names}
        if self.model.config.needs_graphs:
            texts = [example[name] for example in examples for name in names if example.get(_GRAPH_OF[name]) is None]
            parsed = self._parse(list(dict.fromkeys(texts)))
            for name in names:
                columns[_GRAPH_OF[name]] = [
                    example.get(_GRAPH_OF[name]) or parsed[example[name]] for example in examples
                ]
        return self.processor(**columns, **lengths, return_tensors="pt")

    def _as_example(self, item: Any) -> Mapping[str, Any]:
        example = item if isinstance(item, Mapping) else {"text": item}
        is_pair = self.model.config.sentence_pair
        has_pair = isinstance(example.get("text_pair"), str) if is_pair else example.get("text_pair") is not None
        if not isinstance(example.get("text"), str) or has_pair != is_pair:
            takes = 'pairs, as {"text": …, "text_pair": …}' if is_pair else "single texts"
            raise InputError(f"this model takes {takes}; got {excerpt(item)}")
        return example

    def _parse(self, texts: list[str]) -> dict[str, Any]:
        if texts and self.model.parser is None:
            keys = '"graph" and "graph_pair"' if self.model.config.sentence_pair else '"graph"'
            formalism = self.model.config.formalism or "own"
            raise InputError(f"this model carries no parser: give each text's {formalism} graph with it, as {keys}")
        with self.precision():
            return dict(zip(texts, self.model.parser(texts), strict=True)) if texts else {}
