"""The one exception for mistakes in what a user supplies."""

from collections.abc import Iterator
from contextlib import contextmanager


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
        raise InputError(f"{place}{separator}{error}") from error.__cause__


@contextmanager
def loading(what: str, *kinds: type[Exception]) -> Iterator[None]:
    """Report an `OSError`, or an error of the given kinds, as a failure to load `what`."""
    kinds = (OSError, *kinds)
    try:
        yield
    except kinds as error:
        raise InputError(f"cannot load {what}: {first_line(error)}") from error


def excerpt(value: object, limit: int = 80) -> str:
    """Quote a value for an error message, on one line."""
    quoted = repr(value)
    return quoted if len(quoted) <= limit else quoted[: limit - 1] + "…"


def first_line(error: BaseException) -> str:
    """The gist of a library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
