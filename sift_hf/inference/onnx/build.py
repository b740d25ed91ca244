"""From the saved weights of a judge, a matcher, a verifier or a parser to its ONNX bundle, without PyTorch."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...modeling.judge_features import general_layers
from ...modeling.quantization import to_int8
from .bundle import OnnxBundle
from .predictor import head_bundle
from .transformer import GraphBuilder, Transformer, Value, can_convert
from .weights import StoredModel, Weights

_OUR_CLASSES = (["SemanticGraphForSequenceClassification"], ["RobertaForSemanticGraphClassification"])

_PARSER_SETTINGS = ("formalism", "structure", "relations", "single_relations", "max_wordpieces")
Config = Mapping[str, Any]


def why_not_convertible(config: Config) -> str | None:
    """Why a judge, a matcher or a verifier cannot be converted."""
    if config.get("architectures") not in _OUR_CLASSES:
        return "it was saved by a class of its own"
    encoders = [config["judge_config"][name] for name in ("nli", "sentence")] if config.get("judge_config") else []
    encoders += [config["parser_config"]["encoder_config"]] if config.get("parser_config") else []
    if config["sift_variant"] == "verifier":
        if not config.get("has_stock_head"):
            return "it is not held as its encoder's own classifier"
        encoders.append(config["encoder_config"])
    for encoder in encoders:
        if not can_convert(encoder):
            return f"one of its encoders is a {encoder['model_type']}, and not a plain BERT, RoBERTa or DeBERTa-v3"
    return None


def model_bundle(model: StoredModel, in_int8: bool) -> OnnxBundle:
    """Of a judge, a matcher or a verifier that was saved in float32."""
    config, weights, tokenizer = model
    bundle = head_bundle(config, weights, in_int8)
    if judge := config.get("judge_config"):
        bundle |= nli_bundle(judge["nli"], weights.under("judge.nli."), tokenizer, config["sentence_pair"], in_int8)
        own_tokenizer = unpack_tokenizer(weights.under("judge."))
        bundle |= sentence_bundle(judge["sentence"], weights.under("judge.sentence."), own_tokenizer, in_int8)
    if config["sift_variant"] == "verifier":
        bundle |= verifier_bundle(config["encoder_config"], weights, tokenizer, in_int8)
    if config.get("parser_config"):
        bundle |= parser_bundle(config["parser_config"], weights.under("parser."), in_int8)
    return bundle


def nli_bundle(config: Config, weights: Weights, tokenizer: str, has_pairs: bool, in_int8: bool) -> OnnxBundle:
    encoder = Transformer(graph := GraphBuilder(), config, weights, in_int8)
    if has_pairs:
        model = graph.finish(["logits", "first_state"], encoder.logits_and_first_state())
    else:
        model = graph.finish(["states"], [encoder.states(general_layers(config["num_hidden_layers"]))])
    return _bundle("nli", model, encoder, tokenizer)


def sentence_bundle(config: Config, weights: Weights, tokenizer: str, in_int8: bool) -> OnnxBundle:
    encoder = Transformer(graph := GraphBuilder(), config, weights, in_int8)
    return _bundle("sentence", graph.finish(["states"], [encoder.states()]), encoder, tokenizer)


def verifier_bundle(config: Config, weights: Weights, tokenizer: str, in_int8: bool) -> OnnxBundle:
    """It gives the classifier's logits and each wordpiece's, which `OnnxVerifier` puts together."""
    encoder = Transformer(graph := GraphBuilder(), config, weights.under("backbone."), in_int8)
    marks = graph.input("marks", np.float32, "batch", "tokens", len(weights["marks.weight"]))
    encoder.embeddings = graph.Add(encoder.embeddings, graph.MatMul(marks, weights["marks.weight"]))
    states, scorer = encoder.states(), weights.under("word_head.scorer.")
    words = graph.Add(graph.MatMul(states, scorer["weight"][0]), scorer["bias"])
    model = graph.finish(["logits", "word_logits"], [encoder.classify(graph.Gather(states, 0, axis=1)), words])
    return _bundle("verifier", model, encoder, tokenizer)


def parser_bundle(config: Config, weights: Weights, in_int8: bool) -> OnnxBundle:
    """`ArcScoring`, as two graphs: one scores every arc, and one labels those that are chosen."""
    encoder = Transformer(graph := GraphBuilder(), config["encoder_config"], weights.under("encoder."), in_int8)
    if config["surface_features"]:
        shape_ids = graph.input("shape_ids", np.int64, "batch", "tokens")
        encoder.embeddings = graph.Add(encoder.embeddings, graph.Gather(weights["shape_embeddings.weight"], shape_ids))
    words = graph.MatMul(graph.input("word_shares", np.float32, "batch", "words", "tokens"), encoder.states())
    heads, dependents = _project(graph, words, weights.under("arc_projection.0."))
    scores = graph.MatMul(_with_bias(graph, heads, 3), weights["arc_scorer.weight"][:, 0])
    scores = graph.MatMul(scores, graph.Transpose(_with_bias(graph, dependents, 3), perm=[0, 2, 1]))
    if config["surface_features"]:
        scores = graph.Add(scores, _distance_scores(graph, dependents, weights.under("distance_scorer.")))
    outputs = [scores, *_project(graph, words, weights.under("label_projection.0."))]
    model = graph.finish(["arc_scores", "as_heads", "as_dependents"], outputs)
    settings = {"parser": {name: config[name] for name in _PARSER_SETTINGS}}
    labeller = OnnxBundle(settings, {"parser-labels": _labeller(weights["label_scorer.weight"])})
    return _bundle("parser", model, encoder, unpack_tokenizer(weights)) | labeller


def unpack_tokenizer(weights: Weights) -> str:
    return zlib.decompress(weights["tokenizer_data"].tobytes()).decode()


def _bundle(name: str, model: bytes, encoder: Transformer, tokenizer: str) -> OnnxBundle:
    tables = to_int8(encoder.word_embeddings) if encoder.in_int8 else [encoder.word_embeddings]
    arrays = dict(zip((f"{name}-embeddings", f"{name}-embedding-scales"), tables, strict=False))
    return OnnxBundle({}, {name: model}, arrays, {name: tokenizer})


def _project(graph: GraphBuilder, words: Value, weights: Weights) -> list[Value]:
    """The words as heads and as dependents."""
    if "weight" not in weights:
        return [words, words]
    halves = zip(np.split(weights["weight"], 2), np.split(weights["bias"], 2), strict=True)
    return [graph.Gelu(graph.Add(graph.MatMul(words, weight.T), bias)) for weight, bias in halves]


def _with_bias(graph: GraphBuilder, vectors: Value, rank: int) -> Value:
    return graph.Pad(vectors, [0] * (2 * rank - 1) + [1], 1.0)


def _distance_scores(graph: GraphBuilder, dependents: Value, weights: Weights) -> Value:
    """[batch, head, dependent]"""
    farthest = len(weights["bias"]) // 2
    by_distance = graph.Add(graph.MatMul(dependents, weights["weight"].T), weights["bias"])
    count = graph.size(dependents, 1)
    positions = graph.Range(0, graph.Squeeze(count), 1)
    distances = graph.Clip(graph.Sub(positions, graph.Unsqueeze(positions, [1])), -farthest, farthest)
    places = graph.Expand(graph.Add(distances, farthest), graph.shape(graph.size(dependents, 0), count, count))
    is_word = graph.as_float(graph.Greater(positions, 0))  # the root is at no distance
    return graph.Transpose(graph.Mul(graph.GatherElements(by_distance, places, axis=2), is_word), perm=[0, 2, 1])


def _labeller(weight: np.ndarray) -> bytes:
    graph = GraphBuilder()
    width, num_relations, _ = weight.shape
    heads, dependents = (
        _with_bias(graph, graph.input(name, np.float32, "arcs", width - 1), 2) for name in ("heads", "dependents")
    )
    projected = graph.Reshape(graph.MatMul(heads, weight.reshape(width, -1)), [0, num_relations, width])
    return graph.finish(["scores"], [graph.Squeeze(graph.MatMul(projected, graph.Unsqueeze(dependents, [2])), [2])])
