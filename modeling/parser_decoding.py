"""From a parser's scores to graphs or trees, whichever library gave the scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError
from .graph import Edge, Graph, Span, check_text, graph_over_words
from .parser_words import split_sentences

_MIN_CONFIDENCE = 0.45  # an edge raises the expected F1 if its probability of being right is over half that F1


class Parse(NamedTuple):
    """One sentence's edges and tops, as indices of its words."""

    edges: list[Edge]
    tops: list[int]


def decode(
    arc_scores: np.ndarray, lengths: Sequence[int], score_labels: Callable[[np.ndarray], np.ndarray], config: Any
) -> list[Parse]:
    """`arc_scores` are [sentence, head, dependent], and `score_labels` takes rows of those three indices.

    `config` has the parser's `structure`, `relations` and `single_relations`.
    """
    arcs = np.argwhere(_choose_arcs(arc_scores, lengths, config.structure))
    label_scores = score_labels(arcs)
    label_probabilities = np.exp(label_scores.max(axis=1) - np.logaddexp.reduce(label_scores, axis=1))
    confidences = (_sigmoid(arc_scores[tuple(arcs.T)]) * label_probabilities).tolist()
    parses = [Parse([], []) for _ in lengths]
    candidates: list[dict[Edge, float]] = [{} for _ in lengths]
    for (row, head, dependent), label, confidence in zip(
        arcs.tolist(), label_scores.argmax(axis=1), confidences, strict=True
    ):
        if head == 0:
            parses[row].tops.append(dependent - 1)
        else:
            candidates[row][head - 1, dependent - 1, config.relations[label]] = confidence
    for parse, edges in zip(parses, candidates, strict=True):
        parse.edges.extend(edges if config.structure == "tree" else _prune(edges, config.single_relations))
    return parses


def _choose_arcs(arc_scores: np.ndarray, lengths: Sequence[int], structure: str) -> np.ndarray:
    chosen = np.zeros(arc_scores.shape, bool)
    for row, length in enumerate(lengths):
        scores = arc_scores[row, : length + 1, : length + 1].copy()
        scores[:, 0] = scores[np.diag_indices(length + 1)] = -1e4  # nothing points at the root, or at itself
        if structure == "tree":
            chosen[row, best_tree(scores), range(1, length + 1)] = True
        else:
            is_likely = _sigmoid(scores) > _MIN_CONFIDENCE
            is_likely[0] &= scores[0] == scores[0].max()  # one top at most
            chosen[row, : length + 1, : length + 1] = is_likely
    return chosen


def _sigmoid(scores: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(scores / 2)) / 2


def _prune(confidences: dict[Edge, float], single_relations: list[str]) -> list[Edge]:
    """The confident edges; of a head's several with one of `single_relations`, only the best."""
    best: dict[Edge, Edge] = {}
    for edge in sorted(confidences, key=confidences.__getitem__):
        head, dependent, relation = edge
        if confidences[edge] > _MIN_CONFIDENCE:
            best[head, -1 if relation in single_relations else dependent, relation] = edge
    return sorted(best.values())


def split_texts(texts: Sequence[str], max_words: int) -> tuple[list[list[list[Span]]], list[list[str]]]:
    """Each text's sentences as spans of words, and all sentences as words."""
    split = [split_sentences(text, max_words) for text in texts]
    return split, [
        [text[a:b] for a, b in spans] for text, sentences in zip(texts, split, strict=True) for spans in sentences
    ]


def parse_texts(
    texts: Iterable[str], parse_words: Callable[[list[list[str]]], list[Parse]], max_words: int, formalism: str
) -> list[Graph]:
    """One graph for each text, with a component for each of its sentences."""
    if isinstance(texts, str):
        raise InputError("a parser takes a list of texts: parser([text])[0]")
    texts = list(texts)
    for text in texts:
        check_text(text)
    split, words = split_texts(texts, max_words)
    parses = iter(parse_words(words))
    graphs = []
    for text, sentences in zip(texts, split, strict=True):
        spans, edges, tops = [], [], []  # type: ignore[var-annotated]
        for sentence in sentences:
            parse, offset = next(parses), len(spans)
            edges += [(source + offset, target + offset, relation) for source, target, relation in parse.edges]
            tops += [top + offset for top in parse.tops]
            spans += sentence
        graphs.append(graph_over_words(text, spans, edges, tops, formalism))
    return graphs


def best_tree(scores: np.ndarray) -> list[int]:
    """Given `scores[head, dependent]`, where index 0 is the root, return the head of each of the words 1…n."""
    scores = scores.astype(np.float64)
    # Every tree needs one root arc; a penalty larger than any gain rules out a second (Stanojević and Cohen 2021).
    scores[0] -= 1 + len(scores) * np.ptp(scores)
    np.fill_diagonal(scores, -np.inf)
    return _maximum_arborescence(scores)[1:].tolist()


def _maximum_arborescence(scores: np.ndarray) -> np.ndarray:
    heads = scores.argmax(axis=0)
    heads[0] = 0
    cycle = _find_cycle(heads)
    if cycle is None:
        return heads
    # Contract the cycle into one node, placed last. An arc into it replaces one of the cycle's own arcs.
    rest = np.setdiff1d(np.arange(len(scores)), cycle)
    entering = scores[np.ix_(rest, cycle)] - scores[heads[cycle], cycle]
    leaving = scores[np.ix_(cycle, rest)]
    contracted = np.full((len(rest) + 1, len(rest) + 1), -np.inf)
    contracted[:-1, :-1] = scores[np.ix_(rest, rest)]
    contracted[:-1, -1] = entering.max(axis=1)
    contracted[-1, :-1] = leaving.max(axis=0)
    *rest_heads, cycle_head = _maximum_arborescence(contracted)
    for position, head in enumerate(rest_heads):
        heads[rest[position]] = rest[head] if head < len(rest) else cycle[leaving[:, position].argmax()]
    heads[cycle[entering[cycle_head].argmax()]] = rest[cycle_head]
    return heads


def _find_cycle(heads: np.ndarray) -> np.ndarray | None:
    reaches_root = {0}
    for node in range(1, len(heads)):
        path: list[int] = []
        while node not in reaches_root:
            if node in path:
                return np.array(path[path.index(node) :])
            path.append(node)
            node = int(heads[node])
        reaches_root.update(path)
    return None
