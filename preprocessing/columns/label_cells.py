"""What one cell of a label column says: a class, a score, a list, or that there is no label."""

import ast
import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from ..numbers import to_number

_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
_STARTS_OBJECT = re.compile(r"""\s*\[?\s*\{\s*["'}]""")
_VALUE_KEYS = {"rating", "number", "score", "value", "label"}  # {"rating": 1} is a 1, and not the class "rating"
_SEPARATOR = re.compile(r"[,;|]|(?<=\S)#(?=[^\s#])")  # not that of "C#" or "#1"
_GROUPED_THOUSANDS = re.compile(r"[+-]?\d{1,3}(?:,\d{3})+\.\d+")
# Without their punctuation, as in "N/A", "<NA>", "(null)" and "not labelled".
_NO_LABEL_WORDS = frozenset(
    "na nan null undefined tbd nolabel unlabelled unlabeled notlabelled notlabeled unannotated notannotated "
    "notavailable".split()
)
_NO_LABEL_CODES = re.compile(r"\\n|#(?:value|div/0|ref|name|num)[!?]")
_NO_LABEL_MARKS = re.compile(r"""[-‐–—_?./]+|""|''""")
# Classes in some data, and no label in other.
DOUBTFUL_LABELS = ("none", "nil", "unknown", "missing", "-1", "-100", "-99", "-999")


def label_key(value: Any) -> str:
    """Labels that differ only in case, spacing, Unicode form or a last full stop, or as 1 from +1.0, are the same."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
    text = text.removesuffix(".") if text[-2:-1].isalpha() else text
    number = re.fullmatch(r"(?:\+|([-−]))?(\d+)(?:\.0*)?", text)
    return ("-" if number[1] else "") + number[2] if number else text.casefold()


def is_missing(value: Any) -> bool:
    return (
        value is None
        or (isinstance(value, float) and math.isnan(value))
        or (isinstance(value, str) and not value.strip())
        or (isinstance(value, dict) and all(field is None for field in value.values()))
    )


def says_no_label(value: Any, marks_are_classes: bool = False) -> bool:
    """Beside "+", a "-" is a class."""
    if not isinstance(value, str) or is_missing(value):
        return is_missing(value)
    key = label_key(value)
    if _NO_LABEL_MARKS.fullmatch(key):
        return not marks_are_classes
    return re.sub(r"[\s_./()<>\[\]#!-]", "", key) in _NO_LABEL_WORDS or bool(_NO_LABEL_CODES.fullmatch(key))


def to_score(value: Any) -> float | None:
    """A number as a spreadsheet would show it: 12.5% is 0.125, and $1,200.50 is 1200.5."""
    if not isinstance(value, str):
        return to_number(value)
    text = value.strip().strip("$€£¥").strip()
    if text.endswith("%"):
        number = to_number(text[:-1])
        return None if number is None else number / 100
    return to_number(text.replace(",", "") if _GROUPED_THOUSANDS.fullmatch(text) else text)


def as_objects(value: Any) -> list[dict[str, Any]]:
    """An object or a list of objects, given as such or written in a text cell as JSON or as Python prints them."""
    if isinstance(value, str) and _STARTS_OBJECT.match(value):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return as_objects(parse(value.strip()))
    items = value if isinstance(value, list) else [value]
    return [{str(key): field for key, field in item.items()} for item in items if isinstance(item, dict)]


def is_score_table(value: Any) -> bool:
    """As in {"billing": 1.0, "damage": 0.0}. A class that only other rows name is `None`."""
    return isinstance(value, dict) and all(isinstance(score, int | float | None) for score in value.values())


def _classes_in(item: Any) -> list[Any]:
    """Those that a table of scores marks, or what an object's only field holds. Another object comes back as it is."""
    if isinstance(item, list) and item and all(isinstance(step, str) for step in item):  # a path in a taxonomy
        return [" > ".join(item)]
    if not isinstance(item, dict):
        return [item]
    fields = {name: value for name, value in item.items() if value is not None}
    is_one_number = len(item) == 1 and not any(isinstance(value, bool) for value in item.values())
    if is_score_table(item) and set(fields.values()) <= {0, 1} and not (is_one_number and item.keys() & _VALUE_KEYS):
        return [name for name, score in fields.items() if score]
    if len(fields) != 1:
        return [item]
    [value] = fields.values()
    return [label for inner in (value if isinstance(value, list) else [value]) for label in _classes_in(inner)]


def as_list(value: Any) -> list[Any] | None:
    """The labels in a list or an object, also in a text cell: ["a", "b"], [a, b], ['a' 'b'] or {"choices": ["a"]}."""
    if items := (value if isinstance(value, list | tuple) else as_objects(value)):
        return [label for item in items for label in _classes_in(item)]
    if isinstance(value, list | tuple):
        return []
    text = value.strip() if isinstance(value, str) else ""
    if text.startswith("__label__"):
        return text.replace("__label__", " ").split()
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        return as_list(json.loads(text))
    except (ValueError, RecursionError):
        words = text[1:-1].split()
    if "," not in text and all(to_number(word) is not None for word in words):
        return words
    return ["".join(groups).strip() for groups in _LIST_ITEM.findall(text[1:-1])]


def lone_label(value: Any) -> Any:
    """The label in a list of one, and `None` for an empty list. Without quotes, "[deleted]" is a label as it stands."""
    items = as_list(value)
    if items is None or len(items) > 1 or (isinstance(value, str) and re.fullmatch(r"\s*\[[^\W\d][^]]*]\s*", value)):
        return value
    return items[0] if items else None


def split_cell(value: Any) -> list[Any]:
    """The classes in a cell without brackets, if it is a list: "joy, anger", "a|b", "a#b", "4,27" or "4 27"."""
    if not isinstance(value, str):
        return [value]
    parts = value.split() if re.fullmatch(r"[\d ]+", value) else _SEPARATOR.split(value)
    return [part.strip() for part in parts if part.strip()] or [value]


def is_multi_hot(items: list[Any], count: int) -> bool:
    return len(items) == count > 1 and all(isinstance(item, bool) or to_number(item) in (0, 1) for item in items)
