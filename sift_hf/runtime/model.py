"""What an exported folder offers."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..modeling.errors import InputError
from ..modeling.language import REFUSAL, are_copies
from ..modeling.prediction_examples import Example, Prediction, too_long
from ..modeling.prediction_labels import REGRESSION, name_predictions, probabilities, problem_type_of
from .parts import Parts
from .predictor import OnnxPredictor

_ROWS_AT_ONCE = 128


class OnnxModel:
    """Answers for lists of raw texts, or of pairs. One string gets one answer, and not a list."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.predictor = OnnxPredictor(Parts.load(Path(folder)))
        self.config = self.predictor.config
        self.labels = [label for _, label in sorted(self.config.id2label.items())]
        self.problem_type = problem_type_of(self.config)

    def predict(self, texts: Any, pairs: Any = None, *, truncation: bool = False, any_language: bool = False) -> Any:
        answers = name_predictions(self._logits(texts, pairs, truncation, any_language), self.problem_type, self.labels)
        return answers[0] if isinstance(texts, str) else answers

    def predict_proba(
        self, texts: Any, pairs: Any = None, *, truncation: bool = False, any_language: bool = False
    ) -> np.ndarray:
        """[row, label], in the order of `labels`."""
        if self.problem_type == REGRESSION:
            raise InputError("this model gives scores, which have no probabilities: call predict")
        chances = probabilities(self._logits(texts, pairs, truncation, any_language), self.problem_type)
        return chances[0] if isinstance(texts, str) else chances

    def run(self, texts: Any, pairs: Any, truncation: bool) -> Iterator[Prediction]:
        if (pairs is not None) != self.config.sentence_pair:
            raise InputError(f"this model takes {'two texts' if self.config.sentence_pair else 'one text'}")
        given = [texts, pairs][: self.config.num_texts]
        columns = [[one] if isinstance(one, str) or not isinstance(one, Iterable) else list(one) for one in given]
        if len(columns[0]) != len(columns[-1]):
            raise InputError(f"the lengths differ: {len(columns[0]):,} texts, {len(columns[1]):,} pairs")
        examples = (Example(row, [None] * len(row)) for row in zip(*columns, strict=True))
        for row, prediction in enumerate(self.predictor(examples, _ROWS_AT_ONCE), start=1):
            if prediction.truncated and not truncation:
                raise InputError(f"row {row}: {too_long(self.config)}")
            yield prediction

    def _logits(self, texts: Any, pairs: Any, truncation: bool, any_language: bool) -> np.ndarray:
        logits = []
        for row, prediction in enumerate(self.run(texts, pairs, truncation), start=1):
            is_foreign = "not_english" in prediction.flags(self.config) and not are_copies(prediction.example.texts)
            if self.config.is_judge and is_foreign and not any_language:
                raise InputError(f"row {row}: {REFUSAL}")
            logits.append(prediction.logits)
        return np.array(logits).reshape(-1, len(self.labels))
