"""`load_model`, and the classifier that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from itertools import chain, repeat
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..modeling.encoder_batching import batched
from ..modeling.errors import InputError, at, excerpt
from ..modeling.graph import check_text
from ..modeling.prediction_labels import REGRESSION, name_predictions, probabilities, problem_type_of
from ..modeling.prediction_running import Example, Prediction, Predictor
from ..modeling.processing_sift import too_long
from ..parsers.choice import choose_parser
from ..parsers.loading import on_device
from .explanations import explain
from .inference import choose_device, load_finetuned

_ROWS_AT_ONCE = 256  # for the parser, which sorts them by length and reads a repeated text once
_SECONDS_WITHOUT_BAR = 3


def load_model(
    name: str | os.PathLike[str],
    *,
    device: Any = None,
    precision: str | None = None,
    parser: Any = None,
    batch_size: int = 32,
    token: str | bool | None = None,
    revision: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> "Classifier":
    """Load a finetuned model from its folder or Hub id, ready to predict.

    `device` is by default an accelerator, if there is one. `precision` is "auto", "float32", "bfloat16" or "int8".
    `parser`, as `load_parser` takes it, stands in for the one that the model carries.
    """
    hub_options: dict[str, Any] = {"token": token, "cache_dir": cache_dir}
    device = choose_device(device)
    model, processor = load_finetuned(os.fspath(name), revision=revision, **hub_options)
    if parser and not model.config.needs_graphs:
        raise InputError(f"the {model.config.sift_variant} variant predicts without graphs, so it takes no parser")
    if parser and not callable(parser):  # a caller's own stays where it is
        parser = on_device(choose_parser(parser, model.parser, **hub_options), device)
    return Classifier(Predictor(model.to(device), processor, parser or None, precision), batch_size)


class Classifier:
    """Answers for texts, or for pairs of them, in their order.

    `texts` and `pairs` are lists, arrays, Series or dataset columns. One string gets one answer, and not a list.
    `graphs` and `pair_graphs` go with them, and spare the parser.
    """

    def __init__(self, predictor: Predictor, batch_size: int = 32) -> None:
        if batch_size < 1:
            raise InputError("batch_size must be at least 1")
        self.predictor, self.batch_size, self.config = predictor, batch_size, predictor.config
        self.labels: list[str] = [self.config.id2label[index] for index in range(self.config.num_labels)]
        self.problem_type = problem_type_of(self.config)

    def __repr__(self) -> str:
        return f"Classifier({self.config.name_or_path!r}, labels={excerpt(self.labels)})"

    @property
    def truncation_note(self) -> str:
        """What to tell a reader about a prediction that is `truncated`."""
        note = f"Truncated: the encoder reads only the first {self.config.max_wordpieces} wordpieces."
        if self.config.is_judge:
            note = "Truncated: the encoders' windows leave a part out."
        return f"{note} The matcher reads everything." if self.config.has_matcher else note

    def predict(
        self, texts: Any, pairs: Any = None, *, graphs: Any = None, pair_graphs: Any = None, truncation: bool = False
    ) -> Any:
        """Each row's label, list of labels or score. A row that is too long is refused, unless `truncation` is set."""
        logits = self._logits(self._run_arguments(texts, pairs, graphs, pair_graphs, truncation))
        answers = name_predictions(logits, self.problem_type, self.labels)
        return answers[0] if isinstance(texts, str) else answers

    def predict_proba(
        self, texts: Any, pairs: Any = None, *, graphs: Any = None, pair_graphs: Any = None, truncation: bool = False
    ) -> np.ndarray:
        """[row, label], in the order of `labels`. A row that is too long is refused, unless `truncation` is set."""
        if self.problem_type == REGRESSION:
            raise InputError("this model gives scores, which have no probabilities: call predict")
        logits = self._logits(self._run_arguments(texts, pairs, graphs, pair_graphs, truncation))
        return probabilities(logits[0] if isinstance(texts, str) else logits, self.problem_type)

    def explain(
        self, texts: Any, pairs: Any = None, *, graphs: Any = None, pair_graphs: Any = None, truncation: bool = True
    ) -> Any:
        """For each row, a dict of the columns that `sift-hf predict --explain` adds. `truncated` says if it was cut."""
        predictions = self._run_arguments(texts, pairs, graphs, pair_graphs, truncation)
        records = [self.record(prediction, with_explanation=True) for prediction in predictions]
        return records[0] if isinstance(texts, str) else records

    def record(self, prediction: Prediction, with_explanation: bool = False) -> dict[str, Any]:
        """A prediction as the columns of a table."""
        [answer] = name_predictions(prediction.logits[None], self.problem_type, self.labels)
        record = {"prediction": round(answer, 6) if self.problem_type == REGRESSION else answer}
        if self.problem_type != REGRESSION:
            chances = probabilities(prediction.logits, self.problem_type).round(6).tolist()
            record |= {f"probability_{name}": chance for name, chance in zip(self.labels, chances, strict=True)}
        record["truncated"] = prediction.truncated
        return record | explain(self.predictor, prediction) if with_explanation else record

    def run(self, texts: Mapping[str, Any], graphs: Mapping[str, Any], truncation: bool) -> Iterator[Prediction]:
        """Lazily, on columns by their names. What is quick to check is checked in every row before the first is run."""
        if len(texts) != self.config.num_texts:
            takes = "two texts" if self.config.sentence_pair else "one text"
            raise InputError(f"this model takes {takes}, not {len(texts)}")
        sizes = {name: len(column) for name, column in {**texts, **graphs}.items()}
        if len(set(sizes.values())) > 1:
            raise InputError(f"the lengths differ: {', '.join(f'{size:,} {name}' for name, size in sizes.items())}")
        self._check_texts(texts, truncation)
        if self.config.needs_graphs and not graphs:
            self._check_parser(chain(*texts.values()))
        given = zip(*graphs.values(), strict=True) if graphs else repeat([None] * len(texts))
        examples = map(Example, zip(*texts.values(), strict=True), given)
        predictions = self.predictor(examples, self.batch_size, _ROWS_AT_ONCE)
        return iter(tqdm(predictions, "Predicting", max(sizes.values()), unit=" rows", delay=_SECONDS_WITHOUT_BAR))

    def _run_arguments(
        self, texts: Any, pairs: Any, graphs: Any, pair_graphs: Any, truncation: bool
    ) -> Iterator[Prediction]:
        def columns(**arguments: Any) -> dict[str, Any]:
            given = {name: value for name, value in arguments.items() if value is not None}
            return {
                name: [value] if isinstance(texts, str) else _as_column(name, value) for name, value in given.items()
            }

        if texts is None:
            raise InputError("the texts are missing")
        if (graphs is not None and pairs is not None) != (pair_graphs is not None):
            raise InputError("graphs go with texts and pair_graphs with pairs: give them for both, or for neither")
        return self.run(columns(texts=texts, pairs=pairs), columns(graphs=graphs, pair_graphs=pair_graphs), truncation)

    def _logits(self, predictions: Iterable[Prediction]) -> np.ndarray:
        return np.fromiter((prediction.logits for prediction in predictions), np.dtype((float, (len(self.labels),))))

    def _check_texts(self, texts: Mapping[str, Any], truncation: bool) -> None:
        for batch in batched(enumerate(zip(*texts.values(), strict=True), start=1), _ROWS_AT_ONCE):
            for row, its_texts in batch:
                for name, text in zip(texts, its_texts, strict=True):
                    with at(f"row {row}, column {name!r}"):
                        check_text(text)
            if not truncation:
                rows, examples = zip(*batch, strict=True)
                is_cut = self.predictor.processor.would_cut(list(zip(*examples, strict=True)))
                if any(is_cut):
                    raise InputError(f"row {rows[is_cut.index(True)]}: {too_long(self.config)}")

    def _check_parser(self, texts: Iterable[str]) -> None:
        if self.predictor.parser is None:
            raise InputError("this model carries no parser: give the parser of its training, or each text's graph")
        if hasattr(self.predictor.parser, "require"):  # graph files, which know only some texts
            self.predictor.parser.require(texts)


def _as_column(name: str, values: Any) -> Any:
    """Something that has a length and can be read twice. A Series is read by position, whatever its index."""
    is_column = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set)
    if not is_column or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must be a list or one column, not this {type(values).__name__}: {excerpt(values)}")
    return values if isinstance(values, Sized) else list(values)
