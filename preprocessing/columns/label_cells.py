"""What one cell of a label column says: a class, a score, a list, or that there is no label."""

import json
import math
import re
import unicodedata
from typing import Any

from ..numbers import to_number

_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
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


def split_cell(value: Any) -> list[Any]:
    """The classes in a cell without brackets, if it is a list: "joy, anger", "a|b", "4,27" or "4 27"."""
    if not isinstance(value, str):
        return [value]
    parts = value.split() if re.fullmatch(r"[\d ]+", value) else re.split("[,;|]", value)
    return [part.strip() for part in parts if part.strip()] or [value]


def is_multi_hot(items: list[Any], count: int) -> bool:
    return len(items) == count > 1 and all(isinstance(item, bool) or to_number(item) in (0, 1) for item in items)
