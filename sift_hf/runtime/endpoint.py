"""Answers JSON requests as a text-classification pipeline does. It needs no transformers."""

from typing import Any

from ..modeling.errors import InputError
from ..modeling.prediction_labels import REGRESSION
from .model import OnnxModel


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        self.model = OnnxModel(path or ".")

    def __call__(self, data: dict[str, Any]) -> list[Any]:
        """`inputs` is a text, or has `text` and `text_pair`, or is a list of those. `parameters` may have `top_k` and
        `truncation`."""
        if "inputs" not in data:
            raise InputError('the request has no "inputs"')
        is_list, options = isinstance(data["inputs"], list), data.get("parameters") or {}
        rows = [
            row if isinstance(row, dict) else {"text": row} for row in (data["inputs"] if is_list else [data["inputs"]])
        ]
        columns = [[row.get(name) for row in rows] for name in ("text", "text_pair")[: self.model.config.num_texts]]
        truncation = bool(options.get("truncation"))
        if self.model.problem_type == REGRESSION:
            scores = [[score] for score in self.model.predict(*columns, truncation=truncation)]
        else:
            scores = self.model.predict_proba(*columns, truncation=truncation).tolist()
        ranked = [sorted(zip(row, self.model.labels, strict=True), reverse=True) for row in scores]
        answers = [
            [{"label": label, "score": score} for score, label in row[: options.get("top_k", 1)]] for row in ranked
        ]
        if "top_k" not in options:
            return [best for [best] in answers]
        return answers if is_list else answers[0]
