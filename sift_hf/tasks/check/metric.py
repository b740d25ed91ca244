"""`check` as a metric of the `evaluate` library."""

from itertools import zip_longest
from statistics import fmean
from typing import Any

import datasets
import evaluate

from ...inference.classifier import as_column
from ...inference.loading import Model
from ...inference.pair_scorer import load_scorer
from ...inference.ready import GROUNDED
from ...modeling.errors import InputError, at, excerpt
from .check import check_rows
from .scoring import Scorer

_BATCH = 64


class Faithfulness(evaluate.Metric):
    """`predictions` are summaries or answers, and `references` their sources, each a text or a list of passages.

    `compute` also takes `questions`, one for each.
    """

    def __init__(self, model: Model = GROUNDED, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})
        self.model = model

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        features = datasets.Features(predictions=text, references=datasets.List(text))
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def add(self, *, prediction: Any = None, reference: Any = None) -> None:
        """One summary and its source."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """`evaluate` would cast every row to the first one's type, and so a text to a list of its characters."""
        summaries, sources = list(as_column("predictions", predictions)), []
        for row, (summary, source) in enumerate(zip_longest(summaries, as_column("references", references)), start=1):
            with at(f"row {row}"):
                passages = [source] if source is None or isinstance(source, str) else as_column("a reference", source)
                sources.append(list(passages))
                for text in (summary, *sources[-1]):
                    if not isinstance(text, str):
                        raise InputError(
                            "the text is missing" if text is None else f"expected a text, got {excerpt(text)}"
                        )
        super().add_batch(predictions=summaries, references=sources)

    def _compute(self, predictions: Any, references: Any, questions: Any = None) -> dict[str, Any]:
        asked = [None] * len(predictions) if questions is None else list(as_column("questions", questions))
        if len(asked) != len(predictions):
            raise InputError(f"the lengths differ: {len(predictions):,} predictions, {len(asked):,} questions")
        scorer, scores, verdicts = Scorer(load_scorer(self.model)), [], []
        for start in range(0, len(predictions), _BATCH):
            rows = slice(start, start + _BATCH)
            for result in check_rows(
                zip(references[rows], predictions[rows], asked[rows], strict=True), scorer, start + 1
            ):
                scores.append(result.score)
                verdicts.append(result.supported)
        return {"faithfulness": fmean(scores), "supported": fmean(verdicts), "scores": scores}
