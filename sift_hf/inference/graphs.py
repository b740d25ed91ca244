"""Graphs for a few texts, by default from the bundled parser on ONNX Runtime, which needs no PyTorch."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..modeling.config_options import SENTENCE_POOLING
from ..modeling.graph import Graph, check_graph, check_text
from ..parsers.bundled import NEWEST
from .onnx.predictor import OnnxEmbedder, OnnxParser
from .ready import SAME_MEANING, SENTENCE, bundled_parser_bundle, sentence_encoder_bundle


@cache
def quick_parser() -> OnnxParser:
    return OnnxParser(bundled_parser_bundle(NEWEST))


@cache
def quick_embedder(name: str = SAME_MEANING) -> Callable[[Sequence[str]], np.ndarray]:
    """A ready judge's sentence encoder."""
    return OnnxEmbedder(sentence_encoder_bundle(name), SENTENCE.window, SENTENCE_POOLING)


def complete_graphs(texts: Sequence[str], given: Sequence[Any], asked: Any, carried: Any = None) -> list[Graph]:
    """Each text's checked graph: the one that is given, or else that of `choose_parser`'s parser."""
    for text in texts:
        check_text(text)
    graphs = list(given)
    if any(graph is None for graph in graphs):
        parser = _chosen(asked, carried) if asked else carried or quick_parser()
        graphs = [parser([text])[0] if graph is None else graph for text, graph in zip(texts, given, strict=True)]
    for text, graph in zip(texts, graphs, strict=True):
        check_graph(graph, text)
    return graphs


def _chosen(asked: Any, carried: Any) -> Any:
    from ..parsers.loading import choose_parser  # which needs PyTorch

    return choose_parser(asked, carried if hasattr(carried, "fingerprint") else None)
