"""What annotators say beside their labels: that they turned a row down, or that they differ."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection
from statistics import fmean
from typing import Any

from datasets import Dataset

from ..modeling.errors import InputError
from ..preprocessing.columns.access import match_column, name_key, read_column
from ..preprocessing.columns.label_cells import as_list, as_objects, is_missing, label_key
from ..preprocessing.tables.nested import fields_of, is_cancelled, parent_column, with_columns

logger = logging.getLogger(__name__)

# A column of verdicts holds only these: those that keep a row, and those that turn it down.
_VERDICTS = {
    "answer": ({"accept"}, {"reject", "ignore"}),
    "AssignmentStatus": ({"submitted", "approved"}, {"rejected"}),
    "was_cancelled": ({"false"}, {"true"}),
}
_ANNOTATOR_KEYS = {"annotator", "annotatorid", "completedby", "user", "userid", "worker", "workerid"}


def settle_annotations(split: Dataset, label_column: str, origin: str) -> Dataset:
    """Without the rows that were turned down. The label of a row with several annotators is what they agree on."""
    reasons = _turned_down(split, label_column)
    if parent := parent_column(label_column, split.column_names):
        labels = list(read_column(split, label_column))
        for row, annotations in enumerate(map(as_objects, read_column(split, parent))):
            if annotations and all(map(is_cancelled, annotations)):
                reasons[row] = "that the annotators cancelled"
            elif answers := _answers(annotations, parent, label_column):
                labels[row] = _agreed(answers)
                if labels[row] is None:
                    reasons[row] = "on which the annotators are tied"
        split = with_columns(split, {label_column: labels})
    if not reasons:
        return split
    counts = ", ".join(f"{count:,} {reason}" for reason, count in Counter(reasons.values()).items())
    if len(reasons) == len(split):
        raise InputError(f"no row is left to use: {counts}")
    logger.warning("%s: %d of %d rows are left out: %s.", origin, len(reasons), len(split), counts)
    return split.select([row for row in range(len(split)) if row not in reasons])


def _turned_down(split: Dataset, label_column: str) -> dict[int, str]:
    """Rows, each with its reason."""
    reasons: dict[int, str] = {}
    columns = split.column_names
    for name, (keeps, turns_down) in _VERDICTS.items():
        if not (column := match_column(columns, name)):
            continue
        verdicts = [None if is_missing(cell) else label_key(cell) for cell in read_column(split, column)]
        if not set(verdicts) <= {None, *keeps, *turns_down}:
            continue
        if column == label_column:  # yes or no to one question
            turns_down = turns_down & {"ignore"}
        elif "reject" in verdicts and len(set(map(label_key, read_column(split, label_column)))) == 1:
            raise InputError(
                f"every row has the same {label_column!r}, and {column!r} says whether it applies: "
                f"give --label_column_name {column}"
            )
        reasons |= {row: f"whose {column!r} is {key!r}" for row, key in enumerate(verdicts) if key in turns_down}
    if {"AssignmentStatus", "Reject"} <= set(columns):  # where a requester types the reason
        marks = enumerate(read_column(split, "Reject"))
        reasons |= {row: "marked in 'Reject'" for row, mark in marks if not is_missing(mark)}
    return reasons


def _answers(annotations: list[dict[str, Any]], parent: str, field: str) -> list[Any]:
    """Each annotator's. Objects that name no annotator, and are no filled-in form, are parts of one answer."""
    by_annotator = defaultdict(list)
    for index, annotation in enumerate(annotations):
        names = [value for key, value in annotation.items() if name_key(key) in _ANNOTATOR_KEYS]
        by_annotator[index if "result" in annotation else repr(names)].append(annotation)
    answers = (fields_of(parts, parent).get(field) for parts in by_annotator.values())
    return [answer for answer in answers if answer is not None]


def _agreed(answers: Collection[Any]) -> Any:
    """The mean of scores, and the commonest of other answers; `None` for a tie."""
    if all(isinstance(answer, float) for answer in answers):
        return fmean(answers)
    votes = defaultdict(list)
    for answer in answers:
        items = as_list(answer)
        votes[frozenset(map(label_key, [answer] if items is None else items))].append(answer)
    most, *others = sorted(votes.values(), key=len, reverse=True)
    return None if others and len(others[0]) == len(most) else most[0]
