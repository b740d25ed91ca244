"""Work out a task's labels from a column, and turn each row's label into what the loss takes."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from datasets import ClassLabel

from ...modeling.errors import InputError, excerpt
from ..numbers import ambiguous_comma, to_number
from .access import Split, read_column

SINGLE_LABEL, MULTI_LABEL, REGRESSION = "single_label_classification", "multi_label_classification", "regression"
MAX_LABELS = 10_000

# What programs write for a missing number. "n/a" is not here, because people use it as a class.
_NO_NUMBER = ("nan", "na", "<na>", "#n/a", "null", "\\n", "#value!", "#div/0!", "#ref!")
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")


def label_key(value: Any) -> str:
    """Labels that differ only in case, spacing, Unicode form or a last full stop, or as 1 from 1.0, are the same."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
    text = text.removesuffix(".") if text[-2:-1].isalpha() else text
    whole, point, zeros = text.partition(".")
    return whole if point and whole.lstrip("-").isdigit() and not zeros.strip("0") else text.casefold()


def is_missing(value: Any) -> bool:
    return (
        value is None
        or (isinstance(value, float) and math.isnan(value))
        or (isinstance(value, str) and not value.strip())
    )


def as_list(value: Any) -> list[Any] | None:
    """A list of labels, given as one or written in a text cell: ["a", "b"], [a, b], or as NumPy prints, ['a' 'b']."""
    if isinstance(value, list | tuple):
        return list(value)
    text = value.strip() if isinstance(value, str) else ""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        words = text[1:-1].split()
    if "," not in text and all(to_number(word) is not None for word in words):
        return words
    return ["".join(groups).strip() for groups in _LIST_ITEM.findall(text[1:-1])]


def _is_multi_hot(items: list[Any], count: int) -> bool:
    return len(items) == count > 1 and all(isinstance(item, bool) or to_number(item) in (0, 1) for item in items)


def _placeholders(count: int) -> list[str]:
    return [f"LABEL_{index}" for index in range(count)]


def read_labels(dataset: Split, column: str) -> Iterable[Any]:
    return (name_classes(value, (dataset.features or {}).get(column)) for value in read_column(dataset, column))


def name_classes(value: Any, feature: Any) -> Any:
    """A ClassLabel's ids as its names, since a checkpoint may number them otherwise. Its -1 means no label."""
    if isinstance(feature, ClassLabel) and isinstance(value, int):
        return feature.names[value] if value >= 0 else None
    if isinstance(getattr(feature, "feature", None), ClassLabel) and isinstance(value, list):
        return [name_classes(item, feature.feature) for item in value]
    return value


@dataclass(frozen=True)
class LabelSet:
    problem_type: str
    names: Sequence[str]  # in the order of the model's outputs
    has_ids: bool = field(default=True, compare=False)  # false if we chose the order, which no file can then know

    @classmethod
    def of_config(cls, config: Any) -> Self:
        default = REGRESSION if config.num_labels == 1 else SINGLE_LABEL
        return cls(config.problem_type or default, [config.id2label[index] for index in range(config.num_labels)])

    @classmethod
    def infer(cls, dataset: Split, column: str, regression: bool | None = None) -> Self:
        """Lists make a multi-label task, and numbers that are not all whole a regression."""
        feature = (dataset.features or {}).get(column)
        if isinstance(feature, ClassLabel) and not regression:
            return cls(SINGLE_LABEL, feature.names)
        if isinstance(item_feature := getattr(feature, "feature", None), ClassLabel):
            return cls(MULTI_LABEL, item_feature.names)
        values = [value for value in read_column(dataset, column) if not is_missing(value)]
        if not values:
            raise InputError(f"column {column!r}: no row has a label")
        written = [items for items in map(as_list, values) if items is not None]
        # One "[deleted]" among plain labels is a class.
        if len(written) == len(values) or any(len(items) != 1 for items in written):
            if all(_is_multi_hot(items, len(written[0])) for items in written):
                return cls(MULTI_LABEL, _placeholders(len(written[0])))
            plain = [value for value in values if as_list(value) is None]
            return cls(MULTI_LABEL, _class_names([item for items in (*written, plain) for item in items], column))
        if regression is None:
            # Mostly, not all: a stray "n/a" among scores is a fault to report, not a reason to make classes of them.
            numbers = [number for number in map(to_number, values) if number is not None]
            regression = len(numbers) > len(values) / 2 and not all(number.is_integer() for number in numbers)
        if not regression:
            given = [value for value in values if label_key(value) not in _NO_NUMBER]
            numbered = len(set(map(label_key, given))) > 1 and all(to_number(value) is not None for value in given)
            return cls(SINGLE_LABEL, _class_names(given if numbered else values, column), has_ids=False)
        if example := ambiguous_comma(values):
            raise InputError(
                f"column {column!r}: the comma in {example!r} may mark decimals or thousands; use a point or none"
            )
        return cls(REGRESSION, ["score"])

    @property
    def is_unnamed(self) -> bool:
        """Whether these are the placeholders of a config that was only given `num_labels`."""
        return list(self.names) == _placeholders(len(self.names))

    @property
    def config_fields(self) -> dict[str, Any]:
        label2id = {name: index for index, name in enumerate(self.names)}
        return {"problem_type": self.problem_type, "id2label": dict(enumerate(self.names)), "label2id": label2id}

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {label_key(name): index for index, name in enumerate(self.names)}

    @cached_property
    def _has_numbers(self) -> bool:
        return any(to_number(name) is not None for name in self.names)

    def is_id(self, label: Any) -> bool:
        """A class's number may stand for its name, unless the names are numbers themselves."""
        is_whole = isinstance(label, int) or (isinstance(label, str) and label.strip().isdecimal() and self.is_unnamed)
        return is_whole and self.has_ids and not self._has_numbers and 0 <= int(label) < len(self.names)

    def knows(self, label: Any) -> bool:
        return label_key(label) in self._ids

    def encode(self, value: Any) -> int | float | list[float]:
        if is_missing(value):
            raise InputError("the label is missing")
        if self.problem_type == REGRESSION:
            if (number := to_number(value)) is None:
                raise InputError(f"the score {excerpt(value)} is not a number")
            return number
        if self.problem_type == SINGLE_LABEL:
            return self._id(value)
        items = as_list(value)
        if items is not None and not self._has_numbers and _is_multi_hot(items, len(self.names)):
            return [float(item is True or to_number(item) == 1) for item in items]
        chosen = {self._id(item) for item in ([value] if items is None else items)}
        return [float(index in chosen) for index in range(len(self.names))]

    def _id(self, label: Any) -> int:
        key = label_key(label)
        if key in self._ids:
            return self._ids[key]
        if self.problem_type == SINGLE_LABEL and self.is_id(label):
            return int(label)
        if key in _NO_NUMBER:
            raise InputError(f"the label is missing: {excerpt(label)}")
        raise InputError(f"the label {excerpt(label)} is not among those of training: {excerpt(list(self.names), 300)}")


def _class_names(values: list[Any], column: str) -> list[str]:
    """Each class under its commonest spelling, numbers in order of size and words in that of the alphabet."""
    spellings: dict[str, str] = {}
    for spelling, _ in Counter(" ".join(str(value).split()) for value in values).most_common():
        key = label_key(spelling)
        spellings.setdefault(key, spelling if to_number(key) is None else key)
    if not 2 <= len(spellings) <= MAX_LABELS:
        raise InputError(
            f"column {column!r}: a classifier needs 2 to {MAX_LABELS:,} distinct labels, not {len(spellings):,}"
        )
    order = sorted(spellings, key=lambda key: (to_number(key) is None, to_number(key) or 0, key))
    return [spellings[key] for key in order]
