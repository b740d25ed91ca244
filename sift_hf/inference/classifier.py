"""The classifier that `load_model` returns. An export copies this, so it needs only NumPy."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set, Sized
from itertools import chain, repeat
from typing import Any

import numpy as np

from ..modeling.batching import batched
from ..modeling.errors import InputError, at, excerpt
from ..modeling.graph import Graph, check_text
from ..modeling.language import REFUSAL, are_copies, is_unreadable, knows_only_english
from ..modeling.prediction import (
    REGRESSION,
    Example,
    Prediction,
    name_predictions,
    probabilities,
    problem_type_of,
    too_long,
)
from .explanations import explain
from .predictor import Predictor

ROWS_AT_ONCE = 256  # for the parser, which sorts them by length and reads a repeated text once

Texts = str | Iterable[str]
Graphs = Graph | Iterable[Graph] | None


class Classifier:
    """Answers for texts, or for pairs of them, in their order. One string gets one answer, and not a list.

    The arguments of `predict`, `predict_proba` and `explain`:
        texts, pairs: Lists, arrays, Series or dataset columns. Leave out `pairs` for single texts.
        graphs, pair_graphs: Their graphs, which spare the parser.
        truncation: Cut a row that is too long. Without it, such a row is refused.
        any_language: Let a judge or a verifier that knows only English answer for other languages, and not refuse.
    """

    def __init__(
        self,
        predictor: Predictor,
        batch_size: int = 32,
        *,
        save: Callable[[str | os.PathLike[str]], None] | None = None,
        is_foreign: Callable[[Sequence[str]], bool] = is_unreadable,
        progress: Callable[[Iterator[Prediction], int], Iterator[Prediction]] = lambda predictions, _: predictions,
    ) -> None:
        """The last three are for what an export lacks: the checkpoint, a language identifier and a progress bar."""
        if batch_size < 1:
            raise InputError("batch_size must be at least 1")
        self.predictor, self.batch_size, self.config = predictor, batch_size, predictor.config
        self.labels: list[str] = [self.config.id2label[index] for index in range(self.config.num_labels)]
        self.problem_type = problem_type_of(self.config)
        self._save, self._is_foreign, self._progress = save, is_foreign, progress

    def __repr__(self) -> str:
        return f"Classifier({self.config.name_or_path!r}, labels={excerpt(self.labels)})"

    @property
    def truncation_note(self) -> str:
        """What to tell a reader about a prediction that is `truncated`."""
        note = "Truncated: the encoders' windows leave a part out."
        if self.config.has_encoder:
            note = f"Truncated: the encoder reads only the first {self.config.max_wordpieces} wordpieces."
        return f"{note} The matcher reads everything." if self.config.has_matcher else note

    def predict(
        self,
        texts: Texts,
        pairs: Texts | None = None,
        *,
        graphs: Graphs = None,
        pair_graphs: Graphs = None,
        truncation: bool = False,
        any_language: bool = False,
    ) -> Any:
        """Each row's label, list of labels or score."""
        logits = self._logits(self.predictions(texts, pairs, graphs, pair_graphs, truncation, any_language))
        answers = name_predictions(logits, self.problem_type, self.labels)
        return answers[0] if isinstance(texts, str) else answers

    def predict_proba(
        self,
        texts: Texts,
        pairs: Texts | None = None,
        *,
        graphs: Graphs = None,
        pair_graphs: Graphs = None,
        truncation: bool = False,
        any_language: bool = False,
    ) -> np.ndarray:
        """[row, label], in the order of `labels`."""
        if self.problem_type == REGRESSION:
            raise InputError("this model gives scores, which have no probabilities: call predict")
        logits = self._logits(self.predictions(texts, pairs, graphs, pair_graphs, truncation, any_language))
        return probabilities(logits[0] if isinstance(texts, str) else logits, self.problem_type)

    def explain(
        self,
        texts: Texts,
        pairs: Texts | None = None,
        *,
        graphs: Graphs = None,
        pair_graphs: Graphs = None,
        truncation: bool = True,
    ) -> Any:
        """For each row, a dict of the columns that `sift-hf predict --explain` adds. `truncated` says if it was cut."""
        predictions = self.predictions(texts, pairs, graphs, pair_graphs, truncation, any_language=True)
        records = [self.record(prediction, with_explanation=True) for prediction in predictions]
        return records[0] if isinstance(texts, str) else records

    def __call__(self, inputs: Any, top_k: int | str | None = "", truncation: bool = False, **_: object) -> list[Any]:
        """As a pipeline is called: `inputs` is a text, a dict of "text" and "text_pair", or a list of those."""
        rows = [
            row if isinstance(row, dict) else {"text": row}
            for row in (inputs if isinstance(inputs, list) else [inputs])
        ]
        texts = {name: [row.get(name) for row in rows] for name in ("text", "text_pair")[: self.config.num_texts]}
        answers, kind = [], self.problem_type
        for prediction in self.run(texts, {}, truncation):
            scores = prediction.logits if kind == REGRESSION else probabilities(prediction.logits, kind)
            ranked = sorted(zip(scores.tolist(), self.labels, strict=True), reverse=True)
            labels = [{"label": label, "score": score, **prediction.flags(self.config)} for score, label in ranked]
            answers.append(labels[0] if isinstance(top_k, str) else labels[:top_k])
        return answers if isinstance(inputs, list) or isinstance(top_k, str) else list(answers[0])

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """As an ordinary checkpoint, with its code."""
        if self._save is None:
            raise InputError("only a classifier from sift_hf.load_model knows its checkpoint")
        self._save(folder)

    def is_foreign(self, texts: Sequence[str]) -> bool:
        """Whether this model knows only English, and a text or a pair is in another language."""
        return knows_only_english(self.config) and self._is_foreign(texts)

    def record(self, prediction: Prediction, with_explanation: bool = False) -> dict[str, Any]:
        """A prediction as the columns of a table."""
        [answer] = name_predictions(prediction.logits[None], self.problem_type, self.labels)
        record = {"prediction": round(answer, 6) if self.problem_type == REGRESSION else answer}
        if self.problem_type != REGRESSION:
            scores = probabilities(prediction.logits, self.problem_type).round(6).tolist()
            record |= {f"probability_{name}": score for name, score in zip(self.labels, scores, strict=True)}
        record["truncated"] = prediction.truncated
        if knows_only_english(self.config) or self.config.is_judge:
            record["not_english"] = self.is_foreign(prediction.example.texts)
        return record | explain(self.predictor, prediction) if with_explanation else record

    def run(self, texts: Mapping[str, Any], graphs: Mapping[str, Any], truncation: bool) -> Iterator[Prediction]:
        """Lazily, on columns by their names. What is quick to check is checked in every row before the first is run."""
        self.check(texts, graphs, truncation)
        predictions, count = self.run_checked(texts.values(), graphs.values()), len(next(iter(texts.values())))
        return self._progress(predictions, count)

    def check(self, texts: Mapping[str, Any], graphs: Mapping[str, Any], truncation: bool) -> None:
        if len(texts) != self.config.num_texts:
            takes = "two texts" if self.config.sentence_pair else "one text"
            raise InputError(f"this model takes {takes}, not {len(texts)}")
        sizes = {name: len(column) for name, column in {**texts, **graphs}.items()}
        if len(set(sizes.values())) > 1:
            raise InputError(f"the lengths differ: {', '.join(f'{size:,} {name}' for name, size in sizes.items())}")
        self._check_texts(texts, truncation)
        if self.config.needs_graphs and not graphs:
            self._check_parser(chain(*texts.values()))

    def run_checked(self, texts: Collection[Any], graphs: Collection[Any], first_row: int = 1) -> Iterator[Prediction]:
        given = zip(*graphs, strict=True) if graphs else repeat([None] * len(texts))
        return self.predictor(map(Example, zip(*texts, strict=True), given), self.batch_size, ROWS_AT_ONCE, first_row)

    def predictions(
        self,
        texts: Texts,
        pairs: Texts | None,
        graphs: Graphs,
        pair_graphs: Graphs,
        truncation: bool,
        any_language: bool,
    ) -> Iterator[Prediction]:
        """Lazily, once the arguments of `predict` have been checked."""

        def columns(**arguments: Any) -> dict[str, Any]:
            given = {name: value for name, value in arguments.items() if value is not None}
            return {
                name: [value] if isinstance(texts, str) else as_column(name, value) for name, value in given.items()
            }

        if texts is None:
            raise InputError("the texts are missing")
        if (graphs is not None and pairs is not None) != (pair_graphs is not None):
            raise InputError("graphs go with texts and pair_graphs with pairs: give them for both, or for neither")
        named = columns(texts=texts, pairs=pairs)
        predictions = self.run(named, columns(graphs=graphs, pair_graphs=pair_graphs), truncation)
        if (self.config.is_judge or self.config.is_verifier) and not any_language:
            for row, its_texts in enumerate(zip(*named.values(), strict=True), start=1):
                if not are_copies(its_texts) and self.is_foreign(its_texts):
                    raise InputError(f"row {row}: {REFUSAL}")
        return predictions

    def _logits(self, predictions: Iterable[Prediction]) -> np.ndarray:
        return np.array([prediction.logits for prediction in predictions]).reshape(-1, len(self.labels))

    def _check_texts(self, texts: Mapping[str, Any], truncation: bool) -> None:
        for batch in batched(enumerate(zip(*texts.values(), strict=True), start=1), ROWS_AT_ONCE):
            for row, its_texts in batch:
                for name, text in zip(texts, its_texts, strict=True):
                    with at(f"row {row}, column {name!r}"):
                        check_text(text)
            if not truncation:
                rows, examples = zip(*batch, strict=True)
                is_cut = self.predictor.would_cut(list(zip(*examples, strict=True)))
                if any(is_cut):
                    raise InputError(f"row {rows[is_cut.index(True)]}: {too_long(self.config)}")

    def _check_parser(self, texts: Iterable[str]) -> None:
        if self.predictor.parser is None:
            raise InputError("this model carries no parser: give the parser of its training, or each text's graph")
        if hasattr(self.predictor.parser, "require"):  # graph files, which know only some texts
            self.predictor.parser.require(texts)


def as_column(name: str, values: Any) -> Any:
    """Something that has a length and can be read twice. A Series is read by position, whatever its index."""
    is_column = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set)
    if not is_column or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must be a list or one column, not this {type(values).__name__}: {excerpt(values)}")
    return values if isinstance(values, Sized) else list(values)
