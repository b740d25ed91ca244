"""Answers JSON requests, in a server of your own. Saving copies this file to handler.py, for you to edit."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        self.classify = pipeline("text-classification", model=path or ".", trust_remote_code=True, batch_size=32)

    def __call__(self, data: dict[str, Any]) -> list[Any]:
        """`inputs` is what the pipeline takes, and `parameters` are its options, such as `top_k`."""
        if "inputs" not in data:
            raise ValueError('the request has no "inputs"')
        result = self.classify(data["inputs"], **(data.get("parameters") or {}))
        return result if isinstance(result, list) else [result]
