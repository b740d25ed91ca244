"""Declare a command's arguments as the fields of a dataclass, and read them."""

import re
import shlex
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import field, fields
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from .modeling.errors import InputError

Command = TypeVar("Command")


def option(default: Any, help: str, **argparse_options: Any) -> Any:
    return field(default=default, metadata={"help": help, **argparse_options})


def switch(help: str) -> Any:
    """A flag that takes no value, and so cannot swallow a text that follows it."""
    return option(False, help, action="store_true")


def positional(help: str, **argparse_options: Any) -> Any:
    return option(None, help, positional=True, **argparse_options)


def settle(arguments: Any, **values: Any) -> None:
    """For a frozen dataclass's `__post_init__`: give fields their one spelling."""
    for name, value in values.items():
        object.__setattr__(arguments, name, value)


def as_list(value: Any) -> Any:
    """In Python, one name may stand for a list of them."""
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else value


class UsageError(InputError):
    """Flags that do not go together. `parse_command` reports it as argparse reports its own."""


def parse_command(cls: type[Command], argv: Sequence[str], prog: str, description: str | None) -> Command:
    """For a command with `positional` arguments, which `HfArgumentParser` does not have."""
    parser = ArgumentParser(prog=prog, description=description)
    for item in fields(cls):  # type: ignore[arg-type]
        options = dict(item.metadata)
        kind = next(iter(get_args(item.type))) if get_origin(item.type) is UnionType else item.type
        if get_origin(kind) is list:
            options.setdefault("nargs", "+")
        elif kind is not bool:
            options["type"] = kind
        if options.pop("positional", False):
            parser.add_argument(item.name, **options)
        else:
            spellings = [f"--{item.name}", *filter(None, [options.pop("alias", None)])]
            parser.add_argument(*spellings, default=item.default, **options)
    try:
        return cls(**vars(parser.parse_intermixed_args(argv)))
    except UsageError as error:
        parser.error(str(error))


def split_command(command: str) -> list[str]:
    """A backslash is part of a word, unless a POSIX user has put one before a space or a quote."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32" or not re.search(r"""\\[\s"']""", command):
        lexer.escape = ""
    return list(lexer)


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
