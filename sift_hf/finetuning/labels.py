"""The job's labels: their column, their kind, the rows without one, and a line that says what was found."""

import logging
from collections import Counter
from typing import Any

from datasets import Dataset

from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.errors import InputError, excerpt
from ..preprocessing.columns.access import Split
from ..preprocessing.columns.inputs import has_labels
from ..preprocessing.columns.labels import MULTI_LABEL, REGRESSION, LabelSet, name_classes, read_labels
from .arguments import Arguments

logger = logging.getLogger(__name__)

_CLASSES_SHOWN = 12


def choose_labels(args: Arguments, config: SiftConfigBase, split: Split, column: str) -> LabelSet:
    """The data's labels, unless the checkpoint's cover them: its outputs were trained in its own order."""
    trained, options, task = LabelSet.of_config(config), args.data, args.data.task
    is_trained = not trained.is_unnamed or trained.problem_type == REGRESSION
    if is_trained and not args.training.do_train and options.problem_type not in (None, trained.problem_type):
        raise InputError(f"the model was trained for {trained.problem_type}, and not for this --problem_type")
    if not task and (not has_labels(split, column) or (is_trained and not args.training.do_train)):
        if args.training.do_train:
            raise InputError(f"column {column!r}: no row has a label")
        return trained
    if not task and not args.training.do_train and all(map(trained.is_id, read_labels(split, column))):
        return trained
    choices = (options.do_regression, options.problem_type, options.skip_unlabelled)
    found = task.labels if task else LabelSet.infer(split, column, *choices)
    same_kind = found.problem_type == trained.problem_type
    covers = all(map(trained.knows, found.names)) and (not task or len(found.names) == len(trained.names))
    if is_trained and same_kind and (found.problem_type == REGRESSION or covers):
        return trained
    if not args.training.do_train and (is_trained or len(found.names) != len(trained.names)):
        raise InputError(f"the model gives {list(trained.names)}, but the task's labels are {list(found.names)}")
    return found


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
