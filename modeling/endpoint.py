"""Answers JSON requests, in a server of your own. Saving and exporting copy this to handler.py, for you to edit."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        if Path(path, "runtime.json").exists():  # an ONNX export, which needs no transformers
            sys.path.insert(0, str(Path(path).resolve()))
            self.classify = import_module("sift_runtime").load(path)
        else:
            from transformers import pipeline

            self.classify = pipeline("text-classification", model=path or ".", trust_remote_code=True, batch_size=32)

    def __call__(self, data: dict[str, Any]) -> list[Any]:
        """`inputs` is what the pipeline takes, and `parameters` are its options, such as `top_k`."""
        if "inputs" not in data:
            raise ValueError('the request has no "inputs"')
        result = self.classify(data["inputs"], **(data.get("parameters") or {}))
        return result if isinstance(result, list) else [result]
