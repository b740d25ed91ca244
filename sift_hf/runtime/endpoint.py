"""Answers JSON requests as a text-classification pipeline does. It needs no transformers."""

from typing import Any

from ..modeling.errors import InputError
from ..modeling.prediction_labels import REGRESSION, probabilities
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
        texts, pairs = ([row.get(name) for row in rows] for name in ("text", "text_pair"))
        config, kind, answers = self.model.config, self.model.problem_type, []
        for prediction in self.model.run(
            texts, pairs if config.sentence_pair else None, bool(options.get("truncation"))
        ):
            scores = prediction.logits if kind == REGRESSION else probabilities(prediction.logits, kind)
            best = sorted(zip(scores.tolist(), self.model.labels, strict=True), reverse=True)[: options.get("top_k", 1)]
            answers.append([{"label": label, "score": score, **prediction.flags(config)} for score, label in best])
        if "top_k" not in options:
            return [best for [best] in answers]
        return answers if is_list else answers[0]
