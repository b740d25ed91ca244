"""The parts of each of a model's encoders."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..modeling.judge_features import general_layers
from ..runtime.parts import Parts
from .graph_builder import GraphBuilder, Value
from .transformer import Transformer
from .weights import Weights, to_int8

_PARSER_SETTINGS = ("formalism", "structure", "relations", "single_relations", "max_wordpieces")
Config = Mapping[str, Any]


def nli_parts(config: Config, weights: Weights, tokenizer: str, has_pairs: bool, in_int8: bool) -> Parts:
    encoder = Transformer(graph := GraphBuilder(), config, weights, in_int8)
    if has_pairs:
        model = graph.finish(["logits", "first_state"], encoder.logits_and_first_state())
    else:
        model = graph.finish(["states"], [encoder.states(general_layers(config["num_hidden_layers"]))])
    return _parts("nli", model, encoder, tokenizer)


def sentence_parts(config: Config, weights: Weights, tokenizer: str, in_int8: bool) -> Parts:
    encoder = Transformer(graph := GraphBuilder(), config, weights, in_int8)
    return _parts("sentence", graph.finish(["states"], [encoder.states()]), encoder, tokenizer)


def parser_parts(config: Config, weights: Weights, in_int8: bool) -> Parts:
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
    labeller = Parts(settings, {"parser-labels": _labeller(weights["label_scorer.weight"])})
    return _parts("parser", model, encoder, unpack_tokenizer(weights)) | labeller


def unpack_tokenizer(weights: Weights) -> str:
    return zlib.decompress(weights["tokenizer_data"].tobytes()).decode()


def _parts(name: str, model: bytes, encoder: Transformer, tokenizer: str) -> Parts:
    tables = to_int8(encoder.word_embeddings) if encoder.in_int8 else [encoder.word_embeddings]
    arrays = dict(zip((f"{name}-embeddings", f"{name}-embedding-scales"), tables, strict=False))
    return Parts({}, {name: model}, arrays, {name: tokenizer})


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
