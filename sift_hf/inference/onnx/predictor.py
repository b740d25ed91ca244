"""A judge, a matcher, a verifier or a parser on ONNX Runtime. An export copies this, so it needs no PyTorch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from ...modeling.batching import batched, group_by_length
from ...modeling.config_options import VARIANTS
from ...modeling.graph import Graph, check_formalism
from ...modeling.inputs_wordpieces import pieces_of
from ...modeling.judge_features import FeatureLayout, embed_windows, encoder_features, judge_windows, pool_windows
from ...modeling.judge_inputs import read_apart, read_for_judge
from ...modeling.match_evidence import evidence_of
from ...modeling.match_pairing import match_for
from ...modeling.parser_decoding import Parse, decode, parse_texts
from ...modeling.parser_inputs import WordEncoder
from ...modeling.parser_words import MAX_SENTENCE_WORDS
from ...modeling.prediction import Example, LinearHead, Prediction, with_graphs
from ...modeling.verifier_marks import NO_WORD_LOGIT, Mark, mark_wordpieces, word_verdicts
from .bundle import OnnxBundle

_HEAD_WEIGHTS = {
    "judge-weight": "judge.out_proj.weight",
    "judge-bias": "judge.out_proj.bias",
    "matcher-weight": "matcher.weight",
    "matcher-bias": "matcher.bias",
    "verifier-scale": "word_head.scale",
    "verifier-shift": "word_head.shift",
}
_MAX_BATCH_PIECES, _MAX_PADDING = 1024, 0.15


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
    lexicon: dict[str, Any] | str | None
    max_seq_length: int | None = None
    name_or_path: str = ""

    def __post_init__(self) -> None:
        self.id2label = {int(index): name for index, name in self.id2label.items()}
        self.num_labels, self.num_texts = len(self.id2label), 2 if self.sentence_pair else 1
        self.is_judge = VARIANTS[self.sift_variant].is_judge
        self.has_encoder = self.is_verifier = VARIANTS[self.sift_variant].judges_words
        self.has_matcher, self.graph_matching = bool(self.sentence_pair and self.evidence_families), False
        self.needs_graphs = self.has_matcher or (self.is_verifier and self.graph_control != "edgeless")
        self.max_wordpieces = self.max_seq_length or 0


class OnnxPredictor:
    """A `Predictor` for a judge, a matcher or a verifier."""

    def __init__(self, bundle: OnnxBundle) -> None:
        self.config = config = RuntimeConfig(**bundle.settings["model"])
        self.precision_name = bundle.settings["precision"]
        self.parser = OnnxParser(bundle) if "parser" in bundle.graphs else None
        if config.needs_graphs:
            check_formalism(getattr(self.parser, "formalism", None), config.formalism)
        if config.is_verifier:
            self.verifier = OnnxVerifier(bundle, config)
        if config.has_matcher:
            self.matcher_head = LinearHead(bundle.arrays["matcher-weight"], bundle.arrays["matcher-bias"])
        if config.is_judge:
            self.nli = OnnxEncoder(bundle, "nli")
            self.sentence = OnnxEmbedder(bundle, config.judge_config["sentence_window"], config.judge_config["pooling"])
            self.judge_head = LinearHead(bundle.arrays["judge-weight"], bundle.arrays["judge-bias"])
            widths = (config.judge_config[name]["hidden_size"] for name in ("nli", "sentence"))
            self.layout = FeatureLayout(next(widths), next(widths), config.sentence_pair)
            self._reads_embeddings, self._reads_backward = _what_is_read(self.layout, self.judge_head.weight)

    def __call__(
        self, examples: Iterable[Example], batch_size: int = 32, parse_size: int = 0, first_row: int = 1
    ) -> Iterator[Prediction]:
        """Lazily, and in order. The encoders sort a batch by length, so a large one wastes least."""
        for rows in batched(enumerate(examples, start=first_row), max(batch_size, parse_size)):
            batch = [example for _, example in with_graphs(rows, self.config, self.parser)]
            if self.config.is_verifier:
                yield from self.verifier(batch)
                continue
            logits, truncated = np.zeros((len(batch), self.config.num_labels)), [False] * len(batch)
            if self.config.is_judge:
                read = self._read(list(zip(*(example.texts for example in batch), strict=True)))
                logits += (
                    np.einsum("ef,fl->el", self.encode(read, is_for_head=True), self.judge_head.weight)
                    + self.judge_head.bias
                )
                truncated = [example["truncated"] for example in read]
            if self.config.has_matcher:
                evidence = evidence_of(self.config)
                logits += [evidence.logits(match_for(self.config, *one), self.matcher_head) for one in batch]
            yield from map(Prediction, batch, logits, truncated)

    def would_cut(self, texts: Sequence[Sequence[str]]) -> list[bool]:
        if self.config.is_verifier:
            return [bool(encoding.overflowing) for encoding in self.verifier.tokenise(zip(*texts, strict=True))]
        return [one["truncated"] for one in self._read(texts)] if self.config.is_judge else [False] * len(texts[0])

    def judge_features(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        """[example, feature], for one or two columns of texts."""
        return self.encode(self._read(texts))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[text, hidden], by a judge's sentence encoder."""
        return self.sentence(texts)

    def _read(self, texts: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
        return read_for_judge([self.nli.tokenizer, self.sentence.tokenizer], self.config.judge_config, texts)

    def encode(self, read: list[dict[str, Any]], is_for_head: bool = False) -> np.ndarray:
        """For the head, what it has no weights for is not computed."""
        tokens, labels = [example["nli_tokens"] for example in read], self.config.judge_config["nli"].get("id2label")
        if not self.config.sentence_pair:
            judged = pool_windows(lambda inputs: self.nli.run(inputs)[0], tokens, "mean")
        else:
            judged = judge_windows(self.nli.run, tokens, labels, forward_only=is_for_head and not self._reads_backward)
        if is_for_head and not self._reads_embeddings:
            return encoder_features(judged, np.zeros((*judged.shape[:2], self.layout.sentence_width), np.float32))
        return encoder_features(judged, self.sentence.of_tokens([example["sentence_tokens"] for example in read]))


def _what_is_read(layout: FeatureLayout, weight: np.ndarray) -> tuple[bool, bool]:
    """The sentence encoder, and the second direction, which drops out if a mean and its difference weigh the same."""
    weights = {name: weight[block] for name, block in layout.blocks.items()}
    reads_embeddings = any(found.any() for name, found in weights.items() if name.startswith("sentence"))
    directed = [name for name in weights if name.startswith("nli") and name.endswith("difference")]
    is_forward = all(np.array_equal(weights[name], weights[name.removesuffix(" difference")]) for name in directed)
    return reads_embeddings, not (layout.has_pairs and is_forward and not weights["nli gap"].any())


class OnnxEncoder:
    def __init__(self, bundle: OnnxBundle, name: str) -> None:
        self.session, self.tokenizer = bundle.create_session(name), Tokenizer.from_str(bundle.tokenizers[name])
        self.embeddings, self.scales = (
            bundle.arrays[f"{name}-embeddings"],
            bundle.arrays.get(f"{name}-embedding-scales"),
        )
        self.input_names = [given.name for given in self.session.get_inputs()]

    def run(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        embedded = self.embeddings[inputs["input_ids"]]
        if self.scales is not None:  # the table is int8
            embedded = embedded * self.scales[inputs["input_ids"]]
        available = {**inputs, "inputs_embeds": embedded}
        return self.session.run(None, {name: available[name] for name in self.input_names})


class OnnxEmbedder(OnnxEncoder):
    """Call it on a list of texts for [text, hidden]."""

    def __init__(self, bundle: OnnxBundle, window: int, pooling: str) -> None:
        super().__init__(bundle, "sentence")
        self.window, self.pooling = window, pooling

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self.of_tokens([one.tokens for one in read_apart(self.tokenizer, [texts], self.window)])[:, 0]

    def of_tokens(self, tokens: list[Any]) -> np.ndarray:
        return embed_windows(lambda inputs: self.run(inputs)[0], tokens, self.pooling)


class OnnxVerifier(OnnxEncoder):
    def __init__(self, bundle: OnnxBundle, config: RuntimeConfig) -> None:
        super().__init__(bundle, "verifier")
        self.config, self.scale, self.shift = config, bundle.arrays["verifier-scale"], bundle.arrays["verifier-shift"]
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(config.max_wordpieces)
        self.tokenizer.encode_special_tokens = True  # a literal "[SEP]" is text

    def tokenise(self, pairs: Iterable[Sequence[str]]) -> list[Encoding]:
        # A lone surrogate becomes one "?", so offsets hold.
        return self.tokenizer.encode_batch(
            [tuple(text.encode(errors="replace").decode() for text in pair) for pair in pairs]
        )

    def __call__(self, examples: Sequence[Example]) -> list[Prediction]:
        encodings = self.tokenise(example.texts for example in examples)
        found: dict[int, Prediction] = {}
        for group in group_by_length(list(map(len, encodings)), _MAX_BATCH_PIECES // 2, _MAX_PADDING):
            found.update(zip(group, self._predict([(examples[at], encodings[at]) for at in group]), strict=True))
        return [found[index] for index in range(len(examples))]

    def _predict(self, batch: list[tuple[Example, Encoding]]) -> Iterator[Prediction]:
        """The longest comes first."""
        ids, types, mask = np.zeros((3, len(batch), len(batch[0][1])), np.int64)
        marks, pieces = (
            np.zeros((*ids.shape, len(Mark)), np.float32),
            [pieces_of(encoding, (0, 0)) for _, encoding in batch],
        )
        for row, (example, encoding) in enumerate(batch):
            ids[row, : len(encoding)], types[row, : len(encoding)] = encoding.ids, encoding.type_ids
            mask[row, : len(encoding)] = 1
            for position, mark in mark_wordpieces(self.config, *example, pieces[row]):
                marks[row, position, mark] = 1
        logits, word_logits = self.run(
            {"input_ids": ids, "token_type_ids": types, "attention_mask": mask, "marks": marks}
        )
        logits[:, 0] += np.where(marks[..., Mark.CLAIM], word_logits, NO_WORD_LOGIT).max(axis=1)
        for row, (example, encoding) in enumerate(batch):
            words = word_verdicts(example.texts[1], word_logits[row], pieces[row])
            yield Prediction(
                example, (self.scale * logits[row] + self.shift).astype(float), bool(encoding.overflowing), words
            )


class OnnxParser:
    """Call it on a list of texts for their graphs."""

    def __init__(self, bundle: OnnxBundle) -> None:
        self.config = SimpleNamespace(**bundle.settings["parser"])
        self.formalism = self.config.formalism
        self.encoder, self.labeller = OnnxEncoder(bundle, "parser"), bundle.create_session("parser-labels")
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
        arc_scores, as_heads, as_dependents = self.encoder.run(inputs)

        def score_labels(arcs: np.ndarray) -> np.ndarray:
            row, head, dependent = arcs.T
            pairs = {"heads": as_heads[row, head], "dependents": as_dependents[row, dependent]}
            return self.labeller.run(None, pairs)[0]

        return decode(arc_scores, list(map(len, sentences)), score_labels, self.config)


def head_bundle(config: Mapping[str, Any], weights: Mapping[str, np.ndarray], in_int8: bool) -> OnnxBundle:
    """`weights` are named as in a checkpoint."""
    arrays = {name: weights[key] for name, key in _HEAD_WEIGHTS.items() if key in weights}
    if "judge-weight" in arrays:
        arrays["judge-weight"] = arrays["judge-weight"].T
    model = {field.name: config.get(field.name) for field in fields(RuntimeConfig) if field.name != "name_or_path"}
    if config["sift_variant"] == "verifier":
        model["max_seq_length"] = min(config["max_seq_length"], config["encoder_config"]["max_position_embeddings"])
    return OnnxBundle({"model": model, "precision": "int8" if in_int8 else "float32"}, arrays=arrays)
