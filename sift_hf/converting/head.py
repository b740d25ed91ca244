"""The parts of a judge's or a matcher's linear head."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ..runtime.parts import Parts
from ..runtime.predictor import RuntimeConfig

_WEIGHTS = {
    "judge-weight": "judge.out_proj.weight",
    "judge-bias": "judge.out_proj.bias",
    "matcher-weight": "matcher.weight",
    "matcher-bias": "matcher.bias",
}


def head_parts(config: Mapping[str, Any], weights: Any, in_int8: bool) -> Parts:
    """`weights` are named as in a checkpoint."""
    arrays = {name: weights[key] for name, key in _WEIGHTS.items() if key in weights}
    if "judge-weight" in arrays:
        arrays["judge-weight"] = arrays["judge-weight"].T
    model = {field.name: config.get(field.name) for field in fields(RuntimeConfig) if field.name != "name_or_path"}
    return Parts({"model": model, "precision": "int8" if in_int8 else "float32"}, arrays=arrays)
