"""A judge or a matcher, from examples to logits, without PyTorch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..modeling.config_variants import VARIANTS
from ..modeling.encoder_batching import batched
from ..modeling.graph import check_formalism
from ..modeling.judge_features import FeatureLayout, embed_windows, encoder_features, judge_windows, pool_windows
from ..modeling.judge_inputs import read_apart, read_for_judge
from ..modeling.match_evidence import evidence_of
from ..modeling.match_sides import match
from ..modeling.prediction_examples import Example, LinearHead, Prediction, with_graphs
from .encoder import OnnxEncoder
from .parser import OnnxParser
from .parts import Parts


@dataclass
class RuntimeConfig:
    """The fields of a checkpoint's config that predicting reads."""

    sift_variant: str
    id2label: dict[int, str]
    problem_type: str | None
    sentence_pair: bool
    text_columns: list[str] | None
    evidence_families: list[str]
    graph_control: str
    formalism: str | None
    base_model: str | None
    judge_config: Any
    name_or_path: str = ""

    def __post_init__(self) -> None:
        self.id2label = {int(index): name for index, name in self.id2label.items()}
        self.num_labels, self.num_texts = len(self.id2label), 2 if self.sentence_pair else 1
        self.is_judge = VARIANTS[self.sift_variant].is_judge
        self.has_matcher = self.needs_graphs = bool(self.sentence_pair and self.evidence_families)
        self.has_encoder = self.graph_matching = False


class OnnxPredictor:
    """Gives what `Predictor` gives. `parser` stands in for the model's own."""

    def __init__(self, parts: Parts, parser: Any = None) -> None:
        self.config = config = RuntimeConfig(**parts.settings["model"])
        self.precision_name = parts.settings["precision"]
        self.parser = OnnxParser(parts) if parser is None and "parser" in parts.graphs else parser
        if config.has_matcher:
            check_formalism(getattr(self.parser, "formalism", None), config.formalism)
            self.matcher_head = LinearHead(parts.arrays["matcher-weight"], parts.arrays["matcher-bias"])
        if config.is_judge:
            self.nli, self.sentence = OnnxEncoder(parts, "nli"), OnnxEncoder(parts, "sentence")
            self.judge_head = LinearHead(parts.arrays["judge-weight"], parts.arrays["judge-bias"])
            widths = (config.judge_config[name]["hidden_size"] for name in ("nli", "sentence"))
            self.layout = FeatureLayout(next(widths), next(widths), config.sentence_pair)
            self._reads_embeddings, self._reads_backward = _what_is_read(self.layout, self.judge_head.weight)

    def __call__(
        self, examples: Iterable[Example], batch_size: int = 32, parse_size: int = 0, first_row: int = 1
    ) -> Iterator[Prediction]:
        """Lazily, and in order. The encoders sort a batch by length, so a large one wastes least."""
        for rows in batched(enumerate(examples, start=first_row), max(batch_size, parse_size)):
            batch = [example for _, example in with_graphs(rows, self.config, self.parser)]
            logits, truncated = np.zeros((len(batch), self.config.num_labels)), [False] * len(batch)
            if self.config.is_judge:
                read = self._read(list(zip(*(example.texts for example in batch), strict=True)))
                logits += (
                    np.einsum("ef,fl->el", self.encode(read, is_for_head=True), self.judge_head.weight)
                    + self.judge_head.bias
                )
                truncated = [example["truncated"] for example in read]
            if self.config.has_matcher:
                logits += [self._match(example) for example in batch]
            yield from map(Prediction, batch, logits, truncated)

    def would_cut(self, texts: Sequence[Sequence[str]]) -> list[bool]:
        return [one["truncated"] for one in self._read(texts)] if self.config.is_judge else [False] * len(texts[0])

    def judge_features(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        """[example, feature], for one or two columns of texts."""
        return self.encode(self._read(texts))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[text, hidden], by a judge's sentence encoder."""
        read = read_apart(self.sentence.tokenizer, [texts], self.config.judge_config["sentence_window"])
        return self._embed([one.tokens for one in read])[:, 0]

    def _read(self, texts: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
        return read_for_judge([self.nli.tokenizer, self.sentence.tokenizer], self.config.judge_config, texts)

    def encode(self, read: list[dict[str, Any]], is_for_head: bool = False) -> np.ndarray:
        """For the head, what it has no weights for is not computed."""
        tokens, labels = [example["nli_tokens"] for example in read], self.config.judge_config["nli"].get("id2label")
        if not self.config.sentence_pair:
            judged = pool_windows(lambda inputs: self.nli(inputs)[0], tokens, "mean")
        else:
            judged = judge_windows(self.nli, tokens, labels, forward_only=is_for_head and not self._reads_backward)
        if is_for_head and not self._reads_embeddings:
            return encoder_features(judged, np.zeros((*judged.shape[:2], self.layout.sentence_width), np.float32))
        return encoder_features(judged, self._embed([example["sentence_tokens"] for example in read]))

    def _embed(self, tokens: list[Any]) -> np.ndarray:
        return embed_windows(lambda inputs: self.sentence(inputs)[0], tokens, self.config.judge_config["pooling"])

    def _match(self, example: Example) -> np.ndarray:
        evidence, (weight, bias) = evidence_of(self.config), self.matcher_head
        found = evidence.count(evidence.find(match(*example, self.config.graph_control)))
        features, counts = np.array(found, int).reshape(-1, 2).T
        return np.log1p(counts) @ weight[features] + bias


def _what_is_read(layout: FeatureLayout, weight: np.ndarray) -> tuple[bool, bool]:
    """The sentence encoder, and the second direction, which drops out if a mean and its difference weigh the same."""
    weights = {name: weight[block] for name, block in layout.blocks.items()}
    reads_embeddings = any(found.any() for name, found in weights.items() if name.startswith("sentence"))
    directed = [name for name in weights if name.startswith("nli") and name.endswith("difference")]
    is_forward = all(np.array_equal(weights[name], weights[name.removesuffix(" difference")]) for name in directed)
    return reads_embeddings, not (layout.has_pairs and is_forward and not weights["nli gap"].any())
