"""Read a training job's argument dataclasses from flags, a JSON file or Python, and check their values alike."""

import math
import os
from argparse import Action, ArgumentError, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import string_to_bool

from ..modeling.errors import InputError, excerpt
from ..preprocessing.text_files import parse_json, read_lines


def parse_flags(classes: Sequence[type], argv: Sequence[str], prog: str | None = None) -> tuple[Any, ...]:
    return from_options(classes, given_options(classes, argv, prog))


def given_options(classes: Sequence[type], argv: Sequence[str], prog: str | None = None) -> dict[str, Any]:
    """A first argument that ends in .json supplies the values; flags after it win over them."""
    has_recipe = bool(argv) and argv[0].endswith(".json") and not argv[0].startswith("-")
    recipe = read_recipe(Path(argv[0]), classes) if has_recipe else {}
    parser = HfArgumentParser(list(classes), prog=prog, allow_abbrev=False)
    parser.set_defaults(**recipe)  # which also converts "2e-5" and the like
    values = vars(parser.parse_args(argv[has_recipe:]))
    return {name: values[name] for name in [*recipe, *given_flags(classes, argv[has_recipe:])]}


def given_flags(classes: Sequence[type], argv: Sequence[str]) -> dict[str, Any]:
    """The values of the flags in `argv`, and no defaults."""
    parser = HfArgumentParser(list(classes), allow_abbrev=False, add_help=False, exit_on_error=False)
    unset = object()
    try:
        values, unknown = parser.parse_known_args(
            argv, Namespace(**{name: unset for cls in classes for name in _names(cls)})
        )
    except ArgumentError as error:
        raise InputError(str(error)) from error
    if unknown:
        raise InputError(f"there is no flag {unknown[0]}")
    return {name: value for name, value in vars(values).items() if value is not unset}


def read_recipe(path: Path, classes: Sequence[type]) -> dict[str, Any]:
    options = parse_json("".join(read_lines(path)), path)
    if not isinstance(options, dict):
        raise InputError(f"{path}: expected one JSON object of argument names and values")
    _check_names(classes, options, f"{path}: ")
    return options


def from_options(classes: Sequence[type], options: dict[str, Any]) -> tuple[Any, ...]:
    """Share keyword arguments out among the dataclasses."""
    _check_names(classes, options)
    # A switch that is on by default has a second action, for its --no_ form.
    flags = {action.dest: action for action in reversed(HfArgumentParser(list(classes))._actions)}
    theirs = _names(TrainingArguments)
    options = {name: checked_value(flags[name], value, name not in theirs) for name, value in options.items()}
    try:
        return tuple(cls(**{name: options[name] for name in _names(cls) if name in options}) for cls in classes)
    except ValueError as error:  # TrainingArguments' own checks
        raise InputError(str(error)) from error


def settings_of(arguments: Any) -> dict[str, Any]:
    """A dataclass's flags. `asdict` would copy a parser or a table."""
    return {name: getattr(arguments, name) for name in _names(type(arguments))}


def _names(cls: type) -> list[str]:
    return [item.name for item in fields(cls) if item.init]


def _check_names(classes: Sequence[type], options: dict[str, Any], where: str = "") -> None:
    known = [name for cls in classes for name in _names(cls)]
    for name in options:
        if name not in known:
            hint = "".join(f"; did you mean {match!r}?" for match in get_close_matches(name, known, n=1))
            raise InputError(f"{where}there is no argument {name!r}{hint}")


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
