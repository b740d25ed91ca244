"""Read numbers that were typed with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable
from typing import Any

_NUMBER = re.compile(r"[+-]?(?:\d{1,18}(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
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
