"""What goes into a prediction, what comes out and what its logits say, whichever library runs the model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .errors import InputError, at
from .graph import Parser, Span, check_formalism, check_graph, check_text
from .language import is_unreadable, knows_only_english

SINGLE_LABEL, MULTI_LABEL, REGRESSION = "single_label_classification", "multi_label_classification", "regression"

PRECISIONS = ("auto", "float32", "bfloat16", "int8")
PRECISION_HELP = "auto is bfloat16 where the hardware has it. int8 is the fastest on an x86 processor."


class ModelConfig(Protocol):
    """What predicting reads of a checkpoint's config, or of an export's."""

    name_or_path: str
    sift_variant: str
    base_model: str | None
    id2label: dict[int, str]
    problem_type: str | None
    sentence_pair: bool
    text_columns: list[str] | None
    formalism: str | None
    graph_control: str
    evidence_families: Any
    lexicon: Any
    judge_config: Any
    num_labels: int
    num_texts: int
    max_wordpieces: int
    is_judge: bool
    is_verifier: bool
    has_encoder: bool
    has_matcher: bool
    graph_matching: bool
    needs_graphs: bool


class Example(NamedTuple):
    texts: Sequence[str]  # one, or the two of a pair
    graphs: Sequence[Any]  # for each text its graph, or `None` to have it parsed


class Prediction(NamedTuple):
    example: Example  # with the graphs that the model read, if it reads any
    logits: np.ndarray  # [label]
    truncated: bool
    words: Sequence[tuple[Span, float]] = ()  # from a verifier: the probability that each is unsupported

    def flags(self, config: ModelConfig) -> dict[str, bool]:
        """Those that are set, for an answer in the pipeline's form."""
        not_english = knows_only_english(config) and is_unreadable(self.example.texts)
        return {name: True for name, is_set in (("truncated", self.truncated), ("not_english", not_english)) if is_set}


class LinearHead(NamedTuple):
    weight: np.ndarray  # [feature, label]
    bias: np.ndarray

    def logits(self, features: Any) -> np.ndarray:
        """For [row, feature], dense or sparse."""
        return features @ self.weight + self.bias


def with_graphs(
    rows: list[tuple[int, Example]], config: ModelConfig, parser: Parser | None
) -> Iterator[tuple[int, Example]]:
    """Checked, and with a graph for every text if the model needs them, or else with none."""
    for row, example in rows:
        with at(f"row {row}"):
            for text in example.texts:
                check_text(text)
    if not config.needs_graphs:
        yield from ((row, Example(example.texts, ())) for row, example in rows)
        return
    unparsed = (text for _, example in rows for text, graph in zip(*example, strict=True) if graph is None)
    parsed = _parse(parser, list(dict.fromkeys(unparsed)))
    for row, example in rows:
        graphs: list[Any] = [parsed.get(text) if graph is None else graph for text, graph in zip(*example, strict=True)]
        with at(f"row {row}"):
            for text, graph in zip(example.texts, graphs, strict=True):
                check_graph(graph, text)
                check_formalism(graph.get("formalism"), config.formalism)
        yield row, Example(example.texts, graphs)


def _parse(parser: Parser | None, texts: list[str]) -> dict[str, Any]:
    if not texts or parser is None:
        return {}
    graphs = list(parser(texts))
    if len(graphs) != len(texts):
        raise InputError(f"the parser returned {len(graphs)} graphs for {len(texts)} texts")
    return dict(zip(texts, graphs, strict=True))


def too_long(config: ModelConfig, max_length: int | None = None) -> str:
    """The refusal, where an answer has no room to say that its text was cut."""
    limit = "the windows that the judge's encoders read"
    if not config.is_judge:
        limit = f"the {max_length or config.max_wordpieces:,} wordpieces that the encoder reads"
    return f"it is longer than {limit}. Split it, or pass truncation=True to have it cut"


def problem_type_of(config: ModelConfig) -> str:
    return config.problem_type or (REGRESSION if config.num_labels == 1 else SINGLE_LABEL)


def decide(logits: np.ndarray, problem_type: str) -> np.ndarray:
    """Class ids, scores, or a row of zeros and ones for each example."""
    if problem_type == REGRESSION:
        return logits[:, 0]
    return (logits > 0).astype(int) if problem_type == MULTI_LABEL else logits.argmax(axis=1)


def name_predictions(logits: np.ndarray, problem_type: str, names: Sequence[str]) -> list[Any]:
    """Each example's class, score or list of classes."""
    decided = decide(logits, problem_type).tolist()
    if problem_type == MULTI_LABEL:
        return [[name for name, chosen in zip(names, row, strict=True) if chosen] for row in decided]
    return decided if problem_type == REGRESSION else [names[index] for index in decided]


def probabilities(logits: np.ndarray, problem_type: str) -> np.ndarray:
    """Along the last axis: a softmax, or with lists of classes each one's sigmoid."""
    if problem_type == MULTI_LABEL:
        return np.exp(logits - np.logaddexp(logits, 0))
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
