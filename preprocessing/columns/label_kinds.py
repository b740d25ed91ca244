"""Decide whether a column's labels are classes, scores or lists. Where they can be read in two ways, name both."""

from collections import Counter
from typing import Any

from ...modeling.errors import InputError, excerpt
from ...modeling.prediction_labels import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from ..numbers import to_number
from .label_cells import (
    DOUBTFUL_LABELS,
    as_list,
    as_objects,
    is_score_table,
    label_key,
    lone_label,
    says_no_label,
    split_cell,
    to_score,
)

PROBLEM_TYPES = (SINGLE_LABEL, MULTI_LABEL, REGRESSION)
_FEWEST_IDS = 10


def given_labels(values: list[Any]) -> list[Any]:
    """Without those that say "no label"."""
    texts = {value for value in values if isinstance(value, str)}
    marks_are_classes = any(text.strip() in ("+", ",", "!") for text in texts)
    markers = {text for text in texts if says_no_label(text, marks_are_classes)}
    return [value for value in values if not (value in markers if isinstance(value, str) else says_no_label(value))]


def lone_labels(values: list[Any]) -> list[Any]:
    return given_labels(list(map(lone_label, values)))


def decide_kind(values: list[Any], may_be_scores: bool, skips_unlabelled: bool) -> str:
    """Annotation tools write a list even where one class is to be chosen, so only a longer one makes lists."""
    written = [items for items in map(as_list, values) if items is not None]
    # A table of scores that are all 0 says that no class applies. An empty list may say that nobody has looked.
    if any(len(items) > 1 for items in written) or any(as_objects(value) and not as_list(value) for value in values):
        return MULTI_LABEL
    if [] in written and not skips_unlabelled:
        raise InputError(
            "an empty list may say that no class applies, or that the row has no label. "
            f"Choose with --problem_type {MULTI_LABEL} or --skip_unlabelled"
        )
    values = lone_labels(values)
    scores = [score for score in map(to_score, values) if score is not None]
    # Mostly, not all: a stray word among scores is a fault to report, not a reason to make classes of them.
    are_numbers = may_be_scores and len(scores) > len(values) / 2
    if not written and (example := _bare_list(values)):
        other, flag = ("a number", REGRESSION) if are_numbers and to_score(example) else ("one class", SINGLE_LABEL)
        raise InputError(
            f"{excerpt(example)} may be a list of classes or {other}. "
            f"Choose with --problem_type {MULTI_LABEL} or --problem_type {flag}"
        )
    are_shares = any(isinstance(value, str) and value.strip().endswith("%") for value in values)
    return REGRESSION if are_numbers and (are_shares or not all(map(float.is_integer, scores))) else SINGLE_LABEL


def _bare_list(values: list[Any]) -> str | None:
    """A value that could well be several classes with only a separator between them."""
    cells = {value: split_cell(value) for value in values if isinstance(value, str)}
    lists = {value: parts for value, parts in cells.items() if len(parts) > 1}
    if not lists:
        return None
    alone = {label_key(value) for value in cells if value not in lists}
    later = {label_key(part) for parts in lists.values() for part in parts[1:]}
    if any(to_score(value) is not None for value in lists):
        could_be_lists = all(map(_could_be_ids, lists.values()))
        are_decimals = all(to_score(value) is not None for value in lists) and (not alone or later <= {"5", "25", "75"})
        return next(iter(lists)) if could_be_lists and not are_decimals else None
    first = {label_key(parts[0]) for parts in lists.values()}
    recurs = later & (alone | first) or first & alone or all(map(_could_be_ids, lists.values()))
    return next(iter(lists)) if recurs else None


def _could_be_ids(parts: list[str]) -> bool:
    """No list has "3,3" or "3,05"."""
    return len(set(parts)) == len(parts) and all(part.isdecimal() and (part == "0" or part[0] != "0") for part in parts)


def doubtful_class(values: list[Any]) -> str | None:
    """The key of a class such as "None" or -1 that may stand for no label: it is rare, or does not fit the others."""
    counts = Counter(map(label_key, values))
    for key in DOUBTFUL_LABELS:
        others = {name: count for name, count in counts.items() if name != key}
        if key not in counts or len(others) < 2:
            continue
        are_ids = all(name.isdecimal() for name in others)
        is_rare = counts[key] < min(others.values()) / 2
        if to_number(key) is None and (are_ids or is_rare):
            return key
        if are_ids and (is_rare or key != "-1" or len(others) > 2):  # -1, 0 and 1 are a scale
            return key
    return None


def refuse_objects(values: list[Any]) -> None:
    for value in values:
        for item in as_list(value) or []:
            if isinstance(item, dict):
                kind = "soft labels are not supported" if is_score_table(item) else "an object is not a class"
                raise InputError(
                    f"{excerpt(item)}: {kind}. To use one of its fields, add a dot and the field's name to "
                    f"--label_column_name: {excerpt(list(item), 300)}"
                )
            if isinstance(item, list):
                raise InputError(f"{excerpt(item)} is not a class of the whole text; labelled spans are not supported")


def refuse_ids(values: list[Any]) -> None:
    distinct = len(set(map(label_key, values)))
    if len(values) >= _FEWEST_IDS and distinct > 0.9 * len(values):
        raise InputError(
            f"{len(values):,} rows have {distinct:,} different labels, as ids or texts would. Name another column with "
            f"--label_column_name, or choose --problem_type {REGRESSION} for scores or {SINGLE_LABEL} for classes"
        )


def refuse_fractions(lists: list[list[Any]]) -> None:
    for items in lists:
        if any((number := to_number(item)) is not None and not number.is_integer() for item in items):
            raise InputError(
                f"{excerpt(items)} holds fractions, which are not classes. Soft labels are not supported: "
                "give each row's classes, or one score"
            )
