"""The one exception for mistakes in what a user supplies."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# Control characters but for the tab and the line feed, and those that reorder what follows them.
_OBEYED = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """A file, row, graph or option cannot be used. The message says where and why."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a file, row or column in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        if place is None or str(error).startswith((f"{place}:", f"{place}, ")):
            raise
        separator = ", " if str(error).startswith(("row ", "line ", "column ")) else ": "
        raise type(error)(f"{place}{separator}{error}") from error.__cause__


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Report any error as a failure to load `what`. The HTTP client's and the file readers' share no class."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot load {what}: {first_line(error)}") from error


def excerpt(value: object, limit: int = 80) -> str:
    """Quote a value for an error message, on one line."""
    quoted = repr(value)
    return quoted if len(quoted) <= limit else quoted[: limit - 1] + "…"


def visible(text: str) -> str:
    """With what a terminal would obey spelled out, as \\x1b."""
    return _OBEYED.sub(lambda match: ascii(match[0])[1:-1], text)


def first_line(error: BaseException) -> str:
    """The gist of a library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
