"""What goes into a prediction and what comes out, whichever library runs the model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError, at
from .graph import check_formalism, check_graph, check_text
from .language import is_unreadable, knows_only_english


class Example(NamedTuple):
    texts: Sequence[str]  # one, or the two of a pair
    graphs: Sequence[Any]  # for each text its graph, or `None` to have it parsed


class Prediction(NamedTuple):
    example: Example  # with the graphs that the model read, if it reads any
    logits: np.ndarray  # [label]
    truncated: bool

    def flags(self, config: Any) -> dict[str, bool]:
        """Those that are set, for an answer in the pipeline's form."""
        not_english = knows_only_english(config) and is_unreadable(self.example.texts)
        return {name: True for name, is_set in (("truncated", self.truncated), ("not_english", not_english)) if is_set}


class LinearHead(NamedTuple):
    weight: np.ndarray  # [feature, label]
    bias: np.ndarray


def with_graphs(rows: list[tuple[int, Example]], config: Any, parser: Any) -> Iterator[tuple[int, Example]]:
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


def _parse(parser: Any, texts: list[str]) -> dict[str, Any]:
    if not texts or parser is None:
        return {}
    graphs = list(parser(texts))
    if len(graphs) != len(texts):
        raise InputError(f"the parser returned {len(graphs)} graphs for {len(texts)} texts")
    return dict(zip(texts, graphs, strict=True))


def too_long(config: Any, max_length: int | None = None) -> str:
    """The refusal, where an answer has no room to say that its text was cut."""
    limit = "the windows that the judge's encoders read"
    if not config.is_judge:
        limit = f"the {max_length or config.max_wordpieces:,} wordpieces that the encoder reads"
    return f"it is longer than {limit}. Split it, or pass truncation=True to have it cut"
