"""Read numbers that were typed with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable
from typing import Any

_NUMBER = re.compile(r"[+-]?(?:\d{1,18}(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})([.,]\d+(?:[eE]-?\d+)?)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def to_number(value: Any) -> float | None:
    """The finite number that `value` is or spells, reading a comma as the decimal mark."""
    if isinstance(value, str):
        spelled = value.strip().replace("−", "-")
        value = float(spelled.replace(",", ".")) if _NUMBER.fullmatch(spelled) else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and math.isfinite(value) else None


def ambiguous_comma(values: Iterable[Any]) -> str | None:
    """A value such as "1,250" whose comma could separate thousands, unless another shows a decimal comma."""
    with_comma = [value.strip() for value in values if isinstance(value, str) and "," in value]
    return with_comma[0] if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)) else None


def plain_numbers(column: Iterable[Any]) -> list[Any] | None:
    """An Arrow column of texts as numbers, if all that it holds are numbers that lose nothing by it, as "007" would."""
    texts = []
    for cell in column:
        texts.append((cell.as_py() or "").strip())
        if texts[-1] and not _PLAIN_NUMBER.fullmatch(texts[-1]):
            return None
    if not any(texts) or ambiguous_comma(texts):
        return None
    convert = int if all(text.lstrip("-").isdigit() for text in texts if text) else to_number
    return [convert(text) if text else None for text in texts]
