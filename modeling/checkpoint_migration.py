"""The one place that reads `format_version`. It turns what a release stored into today's named fields."""

from collections.abc import Callable, Mapping
from copy import deepcopy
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

_FORMAT_2_FIELDS = {"evidence_families": ["structure"]}
CHANGED_DEFAULTS = (*FORMAT_1_FIELDS, *_FORMAT_2_FIELDS)


def _run_of_format_1(run: Record) -> Record:
    """The first runs recorded no details, and had the first bundled parser."""
    conventions = {"splits_by_row": True, "bundled_parser": None if "details" in run else "dm:1"}
    return {"details": run.get("details", {}), "conventions": conventions}


def _study_of_format_1(run: Record) -> Record:
    """A run on graphs named its checkpoints' format, unless that was the first."""
    settings = dict(run["settings"])
    is_first_format = "graphs" in settings and settings.pop("checkpoint_format", 1) == 1
    config_fields = (FORMAT_1_FIELDS if is_first_format else {"keeps_head": None}) | _FORMAT_2_FIELDS
    conventions = {"splits_by_row": True, "config_fields": config_fields}
    return {"settings": settings, "details": run.get("details", {}), "conventions": conventions}


def _split_of_format_2(run: Record) -> Record:
    return {"conventions": {**run.get("conventions", {}), "splits_by_output_order": True}}


# For each kind of stored thing, what takes each format to the next, from format 1 on.
_STEPS: dict[str, list[Callable[[Record], Record]]] = {
    "checkpoint": [lambda _: FORMAT_1_FIELDS, lambda _: _FORMAT_2_FIELDS],
    "parser": [],
    "graph": [],
    "run": [_run_of_format_1, _split_of_format_2],
    "study": [_study_of_format_1, _split_of_format_2],
    "results": [],
    "runtime": [lambda _: {"graph_suffix": ".onnx"}],
}
FORMAT_VERSIONS = {kind: len(steps) + 1 for kind, steps in _STEPS.items()}


def migrate_config(kind: str, config: Any) -> None:
    for name, value in missing_fields(kind, vars(config)).items():
        setattr(config, name, value)


def missing_fields(kind: str, stored: Mapping[str, Any]) -> Record:
    """What to set in a stored thing of this kind, to make it one of today's format."""
    version = stored.get("format_version") or 1
    if version not in range(1, FORMAT_VERSIONS[kind] + 1):
        raise InputError(f"the {kind} has format version {excerpt(version)}; upgrade sift_hf to read it")
    fields: Record = {}
    for step in _STEPS[kind][int(version) - 1 :]:
        fields |= step({**stored, **fields})
    return {**deepcopy(fields), "format_version": FORMAT_VERSIONS[kind]}
