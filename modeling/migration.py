"""Turn what a release stored into today's named fields. No other code reads a `format_version`."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from .errors import InputError, excerpt

Record = dict[str, Any]


class Format(NamedTuple):
    kind: str
    steps: Sequence[Callable[[Record], Record]] = ()  # the fields that take each version to the next, from 1 on

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    def missing_fields(self, stored: Mapping[str, Any]) -> Record:
        """What to set in a stored thing, to make it one of today's version."""
        version = stored.get("format_version") or 1
        if version not in range(1, self.version + 1):
            raise InputError(f"the {self.kind} has format version {excerpt(version)}; upgrade sift_hf to read it")
        fields: Record = {}
        for step in self.steps[int(version) - 1 :]:
            fields |= step({**stored, **fields})
        return {**deepcopy(fields), "format_version": self.version}

    def migrate(self, config: object) -> None:
        for name, value in self.missing_fields(vars(config)).items():
            setattr(config, name, value)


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
FORMAT_2_FIELDS = {"evidence_families": ["structure"]}
FORMAT_3_FIELDS = {"lexicon": "1"}  # the lists that were part of the code
CHANGED_DEFAULTS = (*FORMAT_1_FIELDS, *FORMAT_2_FIELDS, *FORMAT_3_FIELDS)

CHECKPOINT_FORMAT = Format(
    "checkpoint", [lambda _: FORMAT_1_FIELDS, lambda _: FORMAT_2_FIELDS, lambda _: FORMAT_3_FIELDS]
)
PARSER_FORMAT, GRAPH_FORMAT = Format("parser"), Format("graph")
