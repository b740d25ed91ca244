"""The job's labels: their kind, how they meet a checkpoint's, the rows without one, and what was found."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from datasets import ClassLabel, Dataset, Features, List

from ...data.glue import GlueTask
from ...modeling.errors import InputError, at, excerpt
from ...modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from ...preprocessing.cache import map_rows
from ...preprocessing.columns.access import Split
from ...preprocessing.columns.inputs import has_labels
from ...preprocessing.columns.label_cells import label_key
from ...preprocessing.columns.labels import LabelSet, name_classes, read_labels
from .arguments import LabelArguments

logger = logging.getLogger(__name__)


HOW_TO_MAP = "--class_names says which class each number stands for, from 0 on"
_CLASSES_SHOWN = 12


def with_class_names(split: Split, column: str, names: Sequence[str], are_lists: bool) -> Split:
    """--class_names: the column, of these names or their numbers, as a `ClassLabel`."""
    labels, feature = LabelSet(MULTI_LABEL if are_lists else SINGLE_LABEL, names), (split.features or {}).get(column)

    def class_id(value: Any, row: int) -> Any:
        value = name_classes(value, feature)
        if labels.is_unlabelled(value):
            return None
        is_number = not labels.knows(value) and label_key(value).isdecimal()
        with at(f"row {row + 1}, column {column!r}"):
            encoded: Any = labels.encode(int(label_key(value)) if is_number else value)
        return [index for index, applies in enumerate(encoded) if applies] if are_lists else encoded

    def convert(batch: dict[str, list[Any]], rows: list[int]) -> dict[str, list[Any]]:
        return {column: list(map(class_id, batch[column], rows))}

    classes = ClassLabel(names=list(names))
    features = split.features and Features({**split.features, column: List(classes) if are_lists else classes})
    return map_rows(split, convert, [column, names, are_lists], batched=True, with_indices=True, features=features)


def choose_labels(
    args: LabelArguments, task: GlueTask | None, trained: LabelSet, split: Split, column: str, trains: bool
) -> LabelSet:
    """The data's labels, unless those of the checkpoint, `trained`, cover them: its outputs have its own order."""
    is_named = not trained.is_unnamed or trained.problem_type == REGRESSION
    trained = replace(trained, has_ids=trained.is_unnamed)
    if is_named and not trains and args.problem_type not in (None, trained.problem_type):
        raise InputError(f"the model was trained for {trained.problem_type}, and not for this --problem_type")
    if not task and not has_labels(split, column):
        if trains:
            raise InputError(f"column {column!r}: no row has a label")
        return trained
    has_own_order = bool(task) or _is_class_label((split.features or {}).get(column))
    if not (trains or has_own_order) and (is_named or all(map(trained.is_id, read_labels(split, column)))):
        return trained  # each row is checked against them
    choices = (args.do_regression, args.problem_type, args.skip_unlabelled)
    found = task.labels if task else LabelSet.infer(split, column, *choices)
    found = replace(found, has_ids=has_own_order or found.is_unnamed)
    covers = all(map(trained.knows, found.names)) and (not task or len(found.names) == len(trained.names))
    if is_named and found.problem_type == trained.problem_type and (found.problem_type == REGRESSION or covers):
        return trained
    if not trains and not keeps_every_output(trained, found):
        if is_named and not task:
            return trained
        advice = "" if task or len(found.names) != len(trained.names) else f". {HOW_TO_MAP}"
        raise InputError(
            f"the model gives {list(trained.names)}, but the task's labels are {list(found.names)}{advice}"
        )
    return found


def _is_class_label(feature: Any) -> bool:
    return isinstance(getattr(feature, "feature", feature), ClassLabel)


def kept_outputs(trained: LabelSet, labels: LabelSet) -> list[int | None]:
    """For each label, the checkpoint's output that certainly means it: by name, or by a number that both give."""
    # A config that names no problem type may be of lists as well.
    is_same_kind = trained.problem_type == labels.problem_type or (trained.is_unnamed and len(trained.names) > 1)
    if not is_same_kind or (labels.problem_type == REGRESSION and len(trained.names) > 1):
        return [None] * len(labels.names)
    by_position = _is_numbered(trained) and (labels.has_ids or _is_numbered(labels))
    if labels.problem_type == REGRESSION or (by_position and len(labels.names) == len(trained.names)):
        return list(range(len(labels.names)))
    outputs = {label_key(name): output for output, name in enumerate(trained.names)}
    return [outputs.get(label_key(name)) for name in labels.names]


def keeps_every_output(trained: LabelSet, labels: LabelSet) -> bool:
    return kept_outputs(trained, labels) == list(range(len(trained.names)))


def _is_numbered(labels: LabelSet) -> bool:
    return labels.is_unnamed or list(labels.names) == [str(number) for number in range(len(labels.names))]


def without_unlabelled(split: Any, origin: str, column: str, labels: LabelSet) -> Any:
    if not isinstance(split, Dataset):
        feature = (split.features or {}).get(column)
        return split.filter(_IsLabelled(labels, feature), input_columns=column)
    kept = [row for row, value in enumerate(read_labels(split, column)) if not labels.is_unlabelled(value)]
    if not kept:
        raise InputError(f"{origin}, column {column!r}: no row has a label")
    if len(kept) < len(split):
        logger.warning("%s: %d of %d rows have no label, and are left out.", origin, len(split) - len(kept), len(split))
    return split.select(kept)


class _IsLabelled:
    """A class, since a data loader's workers may get it pickled."""

    def __init__(self, labels: LabelSet, feature: Any) -> None:
        self.labels, self.feature = labels, feature

    def __call__(self, value: Any) -> bool:
        return not self.labels.is_unlabelled(name_classes(value, self.feature))


def describe_labels(labels: LabelSet, encoded: list[Any]) -> str:
    """`encoded` are a split's labels as the loss takes them."""
    if labels.problem_type == REGRESSION:
        return f"{len(encoded):,} scores from {min(encoded):g} to {max(encoded):g}"
    is_multi = labels.problem_type == MULTI_LABEL
    counts = (
        Counter(index for row in encoded for index, is_set in enumerate(row) if is_set)
        if is_multi
        else Counter(encoded)
    )
    shown = [f"{excerpt(name, 40)} {counts[index]:,}" for index, name in enumerate(labels.names[:_CLASSES_SHOWN])]
    if len(labels.names) > _CLASSES_SHOWN:
        shown.append("…")
    return f"{'lists of ' if is_multi else ''}{len(labels.names):,} classes ({', '.join(shown)})"
