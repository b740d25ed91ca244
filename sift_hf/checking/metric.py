"""`check` as a metric of the `evaluate` library."""

from statistics import fmean
from typing import Any

import datasets
import evaluate

from ..prediction.chances import load_agreement
from ..ready.heads import SUPPORTED
from .check import check_rows
from .scoring import Scorer

_BATCH = 64


class Faithfulness(evaluate.Metric):
    """`predictions` are summaries or answers, and `references` their sources, each a text or a list of passages."""

    def __init__(self, model: Any = SUPPORTED, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})
        self.model = model

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        features = [datasets.Features(predictions=text, references=source) for source in (text, datasets.List(text))]
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def _compute(self, predictions: Any, references: Any) -> dict[str, Any]:
        scorer, scores, verdicts = Scorer(load_agreement(self.model)), [], []
        for start in range(0, len(predictions), _BATCH):
            rows = slice(start, start + _BATCH)
            for result in check_rows(references[rows], predictions[rows], scorer, start + 1):
                scores.append(result.score)
                verdicts.append(result.supported)
        return {"faithfulness": fmean(scores), "supported": fmean(verdicts), "scores": scores}
