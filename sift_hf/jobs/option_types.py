"""Check the values that Python or a recipe gives for flags, as the command line checks its own."""

import math
import os
from argparse import Action, ArgumentTypeError
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from transformers.hf_argparser import string_to_bool

from ..modeling.errors import InputError, excerpt


def checked_value(flag: Action, value: Any, is_ours: bool) -> Any:
    """A string is read as the flag would read it. `TrainingArguments` checks its own strings and choices."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is None and (flag.default is None or flag.type not in (int, float)):
        return flag.default if is_ours else None
    if flag.type not in _KINDS or (flag.type is str and not is_ours):
        return value
    description, convert = _KINDS[flag.type]
    try:
        if flag.nargs != "+":
            value = convert(value)
        elif isinstance(value, list | tuple | range | np.ndarray):
            value = list(map(convert, value))
        elif not (isinstance(value, Mapping) or callable(value)):  # `systems` and `parser` take these too
            value = convert(value)
    except (TypeError, ValueError, OverflowError, ArgumentTypeError) as error:
        raise InputError(f"{flag.dest} takes {description}, not {excerpt(value)}") from error
    if is_ours and flag.choices and value not in flag.choices:
        raise InputError(f"{flag.dest} must be one of {', '.join(map(str, flag.choices))}, not {excerpt(value)}")
    return value


def _number(value: Any) -> Any:
    number = float(value) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, Real) or math.isnan(number):
        raise TypeError
    return number.item() if isinstance(number, np.generic) else number


def _whole_number(value: Any) -> int:
    number = int(value) if isinstance(value, str) else _number(value)
    if number != int(number):
        raise TypeError
    return int(number)


def _switch(value: Any) -> bool:
    if isinstance(value, str):
        return string_to_bool(value)
    if value not in (0, 1):
        raise TypeError
    return bool(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError
    return os.fspath(value)


_KINDS: dict[Any, tuple[str, Callable[[Any], Any]]] = {
    int: ("a whole number", _whole_number),
    float: ("a number", _number),
    string_to_bool: ("true or false", _switch),
    str: ("a string", _text),
}
