"""Work out a task's labels from a column, and turn each row's label into what the loss takes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from datasets import ClassLabel

from ...modeling.errors import InputError, at, excerpt
from ...modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL, ModelConfig, problem_type_of
from ..numbers import ambiguous_comma, to_number
from .access import Split, read_column
from .label_cells import (
    DOUBTFUL_LABELS,
    as_list,
    as_objects,
    is_missing,
    is_multi_hot,
    is_score_table,
    label_key,
    lone_label,
    says_no_label,
    split_cell,
    to_score,
)

MAX_LABELS = 10_000
_MAX_SCORE = 1e18  # its square has to fit in a float32

PROBLEM_TYPES = (SINGLE_LABEL, MULTI_LABEL, REGRESSION)
_FEWEST_IDS = 10


def _placeholders(count: int) -> list[str]:
    return [f"LABEL_{index}" for index in range(count)]


def read_labels(dataset: Split, column: str) -> Iterable[Any]:
    feature = (dataset.features or {}).get(column)  # once, since `features` makes a deep copy
    return (name_classes(value, feature) for value in read_column(dataset, column))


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
    def of_config(cls, config: ModelConfig) -> Self:
        return cls(problem_type_of(config), [config.id2label[index] for index in range(config.num_labels)])

    @classmethod
    def infer(
        cls,
        dataset: Split,
        column: str,
        regression: bool | None = None,
        problem_type: str | None = None,
        skips_unlabelled: bool = False,
    ) -> Self:
        """Lists of several make a multi-label task, and numbers that are not all whole a regression."""
        feature = (dataset.features or {}).get(column)
        asked = REGRESSION if regression else problem_type
        if isinstance(feature, ClassLabel) and asked != REGRESSION:
            return cls(asked or SINGLE_LABEL, feature.names)
        if isinstance(item_feature := getattr(feature, "feature", None), ClassLabel):
            return cls(MULTI_LABEL, item_feature.names)
        with at(f"column {column!r}"):
            values = given_labels(list(read_column(dataset, column)))
            if not values:
                raise InputError("no row has a label")
            refuse_objects(values)
            kind = asked or decide_kind(values, regression is None, skips_unlabelled)
            if kind == MULTI_LABEL:
                return cls._of_lists(values)
            values = lone_labels(values)
            if kind == SINGLE_LABEL:
                return cls._of_classes(values, bool(asked), skips_unlabelled)
            if example := ambiguous_comma(values):
                raise InputError(f"the comma in {example!r} may mark decimals or thousands; use a point or none")
            return cls(REGRESSION, ["score"])

    @classmethod
    def _of_classes(cls, values: list[Any], is_asked: bool, skips_unlabelled: bool) -> Self:
        if example := next((value for value in values if isinstance(value, list) or as_objects(value)), None):
            raise InputError(f"{excerpt(example)} is not one class")
        if not is_asked:
            refuse_ids(values)
        doubtful = doubtful_class(values)
        if doubtful and skips_unlabelled:
            values = [value for value in values if label_key(value) != doubtful]
        elif doubtful and not is_asked:
            raise InputError(
                f"{doubtful!r} may be a class, or mark rows without a label. "
                f"Choose with --problem_type {SINGLE_LABEL} or --skip_unlabelled"
            )
        return cls(SINGLE_LABEL, _class_names(values), has_ids=False)

    @classmethod
    def _of_lists(cls, values: list[Any]) -> Self:
        written = [items for items in map(as_list, values) if items is not None]
        refuse_fractions(written)
        if written and all(is_multi_hot(items, len(written[0])) for items in written):
            return cls(MULTI_LABEL, _placeholders(len(written[0])))
        # Where lists have brackets, a cell without them is one class, whatever marks its name holds.
        bare = [[value] if written else split_cell(value) for value in values if as_list(value) is None]
        names = _class_names(given_labels([item for items in written + bare for item in items]))
        return cls(MULTI_LABEL, names, has_ids=False)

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

    def _unwrapped(self, value: Any) -> Any:
        return value if self.problem_type == MULTI_LABEL or self.knows(value) else lone_label(value)

    def is_unlabelled(self, value: Any) -> bool:
        """What is a class of this set is no marker, whatever it is called."""
        value = self._unwrapped(value)
        if is_missing(value):
            return True
        if isinstance(value, list):
            return bool(value) and all(map(self.is_unlabelled, value))
        if self.knows(value) or (self.problem_type == REGRESSION and to_score(value) is not None):
            return False
        return says_no_label(value) or label_key(value) in DOUBTFUL_LABELS

    def encode(self, value: Any) -> int | float | list[float]:
        value = self._unwrapped(value)
        if self.is_unlabelled(value):
            raise InputError(
                "the label is missing" if is_missing(value) else f"the label {excerpt(value)} says that it is missing"
            )
        if self.problem_type == REGRESSION:
            if (number := to_score(value)) is None or abs(number) > _MAX_SCORE:
                raise InputError(f"the score {excerpt(value)} is {'too large' if number else 'not a number'}")
            return number
        if self.problem_type == SINGLE_LABEL:
            return self._id(value)
        items = as_list(value)
        if items is None:
            items = [value] if self.knows(value) else split_cell(value)
        elif self.has_ids and not self._has_numbers and is_multi_hot(items, len(self.names)):
            return [float(item is True or to_number(item) == 1) for item in items]
        chosen = set(map(self._id, items))
        return [float(index in chosen) for index in range(len(self.names))]

    def _id(self, label: Any) -> int:
        if self.knows(label):
            return self._ids[label_key(label)]
        if self.problem_type == SINGLE_LABEL and self.is_id(label):
            return int(label)
        raise InputError(f"the label {excerpt(label)} is not among those of training: {excerpt(list(self.names), 300)}")


def _class_names(values: list[Any]) -> list[str]:
    """Each class under its commonest spelling."""
    spellings: dict[str, str] = {}
    for spelling, _ in Counter(" ".join(str(value).split()) for value in values).most_common():
        key = label_key(spelling)
        spellings.setdefault(key, spelling if to_number(key) is None or spelling == f"+{key}" else key)
    if not 2 <= len(spellings) <= MAX_LABELS:
        raise InputError(f"a classifier needs 2 to {MAX_LABELS:,} distinct labels, not {len(spellings):,}")
    return [spellings[key] for key in sorted(spellings, key=class_order)]


def class_order(key: str) -> tuple[bool, float, str]:
    """Numbers in order of size, and then words in that of the alphabet."""
    return to_number(key) is None, to_number(key) or 0, key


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
