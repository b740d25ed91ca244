"""The one place that reads `format_version`. It turns what a release stored into today's named fields."""

from collections.abc import Callable, Mapping
from typing import Any

from .errors import InputError, excerpt

Record = dict[str, Any]

# Where checkpoints of format 1 depart from the authors' code. `SiftConfigBase` says what each field means.
FORMAT_1_FIELDS = {
    "prefix_space": False,
    "shared_pair_scores": False,
    "small_relation_init": False,
    "dropout_after_last_layer": False,
    "light_head_norm": True,
    "keep_lone_tops": True,
    "fast_training_kernels": False,
    "requires_saved_class": False,
    "keeps_head": False,
}

# For each kind of stored thing, the fields that each format lacks beside the next one, from format 1 on.
_STEPS: dict[str, list[Callable[[Record], Record]]] = {
    "checkpoint": [lambda _: FORMAT_1_FIELDS, lambda _: {}],
    "parser": [],
    "graph": [],
}
FORMAT_VERSIONS = {kind: len(steps) + 1 for kind, steps in _STEPS.items()}


def missing_fields(kind: str, stored: Mapping[str, Any]) -> Record:
    """What to set in a stored thing of this kind, to make it one of today's format."""
    version = stored.get("format_version") or 1
    if version not in range(1, FORMAT_VERSIONS[kind] + 1):
        raise InputError(f"the {kind} has format version {excerpt(version)}; upgrade sift_hf to read it")
    fields: Record = {}
    for step in _STEPS[kind][int(version) - 1 :]:
        fields |= step({**stored, **fields})
    return {**fields, "format_version": FORMAT_VERSIONS[kind]}
