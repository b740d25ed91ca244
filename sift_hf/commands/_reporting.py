"""What `diff` and `check` share as commands."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..jobs.options import UsageError, option, switch
from ..modeling.errors import InputError, visible
from ..preprocessing.documents.reading import DOCUMENT_SUFFIXES
from ..preprocessing.output import refuse_existing
from ._labelling import LabellingArguments

_LONGEST_PATH = 1000


@dataclass
class ReportArguments(LabellingArguments):
    json: bool = switch("Print JSON.")
    output: Path | None = option(None, "A new file, whose suffix says what it holds.")
    exit_code: bool = option(
        False, "Exit with 1 if something is found, and 2 on an error.", action="store_true", alias="--exit-code"
    )
    encoding: str | None = option(None, "Of a text file. Default: detected.")
    device: str | None = option(None, "Default: the CPU, or for a table an accelerator if there is one.")
    precision: str | None = option(None, "Default: float32.", choices=["auto", "float32", "bfloat16", "int8"])

    @property
    def suffix(self) -> str | None:
        return self.output.suffix.lower() if self.output else None

    @property
    def running(self) -> dict[str, Any]:
        return {"device": self.device or "cpu", "precision": self.precision}

    def check_output(self, suffixes: Sequence[str]) -> None:
        if self.output and self.json:
            raise UsageError("give --json or --output, not both")
        if self.output and self.suffix not in suffixes:
            raise UsageError(f"--output must end in one of {', '.join(suffixes)}")
        refuse_existing(self.output, self.overwrite)
        self.check_labelling()


def text_or_file(argument: str) -> str | Path:
    """What is named like a document must be one. A pipe, and git's /dev/null, count as files."""
    is_name = 0 < len(argument) < _LONGEST_PATH and all(
        len(part.encode(errors="replace")) < 256 for part in argument.split("/")
    )
    path = Path(argument)
    if is_name and path.is_dir() and argument.strip("./"):
        raise InputError(f"{argument} is a folder: give a file, or a text")
    is_file = is_name and ((path.exists() and not path.is_dir()) or path.suffix.lower() in DOCUMENT_SUFFIXES)
    return path if is_file and (path.exists() or len(argument.split()) <= 3) else argument


@contextmanager
def exit_status(args: ReportArguments) -> Iterator[Callable[[bool], None]]:
    """With --exit-code, 1 must not also mean that the command failed."""
    findings: list[bool] = []
    try:
        yield findings.append
    except (InputError, OSError) as error:
        if not args.exit_code or isinstance(error, BrokenPipeError):
            raise
        print(visible(f"error: {error}"), file=sys.stderr)
        sys.exit(2)
    if any(findings):
        sys.exit(1)
