"""Split and print command lines so that a Windows path keeps its backslashes."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence


def split_command(command: str) -> list[str]:
    """A backslash is part of a word, unless a POSIX user has put one before a space or a quote."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32" or not re.search(r"""\\[\s"']""", command):
        lexer.escape = ""
    return list(lexer)


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
