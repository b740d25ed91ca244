"""The arguments that the jobs' commands share."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..console import FOUND
from ..modeling.errors import InputError
from ..options import UsageError, option, switch
from ..preprocessing.file_types import BINARY_SUFFIXES, is_pipe
from ..preprocessing.output import refuse_existing, refuse_losses
from ..preprocessing.text_files import check_encoding
from ..tasks.reports import write_to_label

logger = logging.getLogger(__name__)


LITERAL_HELP = "An argument that names no file is a text, even if it looks like a path."
_TEXT_SUFFIXES = ".txt .text .md .markdown .rst .tex .html .htm .xhtml .xml .json .jsonl .yaml .yml .csv .tsv .log"
_SUFFIXES = (*_TEXT_SUFFIXES.split(), ".parquet", ".gz", *BINARY_SUFFIXES)
_STARTS_AS_PATH = re.compile(r"(?:\.{0,2}|~|[A-Za-z]:)[/\\]\S")
_ENDS_IN_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,9}$")
_FRACTION = re.compile(r"(?i)[^a-z]*|n/a\.?")  # or a date


@dataclass
class LabellingArguments:
    to_label: Path | None = option(None, "Also write a new table of pairs with an empty label column, to train on.")
    label_count: int = option(64, "How many pairs --to_label writes.")
    overwrite: bool = switch("Replace --output and --to_label if they exist.")

    def check_outputs(self, output: Path | None, inputs: Sequence[str | Path | None]) -> None:
        refuse_losses([output, self.to_label], inputs)
        refuse_existing(output, self.overwrite)
        if self.to_label and self.to_label.suffix.lower() not in (".csv", ".tsv", ".jsonl", ".xlsx"):
            raise UsageError("--to_label must end in .csv, .tsv, .jsonl or .xlsx")
        if self.label_count < 1:
            raise UsageError("--label_count must be at least 1")
        if self.to_label and self.to_label.exists() and not self.overwrite:
            raise UsageError(f"{self.to_label} exists, and may hold your labels. Choose another --to_label.")

    def write_pairs(self, pairs: Iterable[Sequence[str]], labels: Sequence[str]) -> None:
        assert self.to_label
        count = write_to_label(self.to_label, pairs, self.label_count)
        logger.info("%s has %d pairs. Label each %s or %s, and train on it.", self.to_label, count, *labels)


@dataclass
class ReportArguments(LabellingArguments):
    json: bool = switch("Print JSON.")
    output: Path | None = option(None, "A new file, whose suffix says what it holds.")
    exit_code: bool = option(
        False, "Exit with 1 if something is found. A failure is always 2.", action="store_true", alias="--exit-code"
    )
    literal: bool = switch(LITERAL_HELP)
    encoding: str | None = option(None, "Of a text file. Default: detected.")
    device: str | None = option(None, "Default: the CPU, or for a table an accelerator if there is one.")
    precision: str | None = option(None, "Default: float32.", choices=["auto", "float32", "bfloat16", "int8"])

    @property
    def suffix(self) -> str | None:
        return self.output.suffix.lower() if self.output else None

    @property
    def running(self) -> dict[str, Any]:
        return {"device": self.device or "cpu", "precision": self.precision}

    def check_output(self, suffixes: Sequence[str], inputs: Sequence[str | Path | None]) -> None:
        if self.output and self.json:
            raise UsageError("give --json or --output, not both")
        if self.output and self.suffix not in suffixes:
            raise UsageError(f"--output must end in one of {', '.join(suffixes)}")
        check_encoding(self.encoding)
        self.check_outputs(self.output, inputs)

    def exit_if(self, has_findings: bool) -> None:
        if self.exit_code and has_findings:
            sys.exit(FOUND)


def text_or_file(argument: str, is_literal: bool) -> str | Path:
    """A pipe, "-" and git's /dev/null count as files. What looks like a path and is not there is an error."""
    # Unlike `Path`'s methods, these take a text that is too long for a name.
    if os.path.isdir(argument) and argument.strip("./"):  # noqa: PTH112
        raise InputError(f"{argument} is a folder: give a file, or a text")
    if argument == "-" or (os.path.lexists(argument) and not os.path.isdir(argument)):  # noqa: PTH112
        return Path(argument)
    if _looks_like_path(argument) and not is_literal:
        raise InputError(f"{argument}: there is no such file. If it is a text, give --literal")
    return argument


def texts_or_files(arguments: list[str], is_literal: bool) -> list[str | Path]:
    given = [text_or_file(argument, is_literal) for argument in arguments]
    refuse_one_pipe_twice([path for path in given if isinstance(path, Path)])
    return given


def refuse_one_pipe_twice(paths: list[Path]) -> None:
    pipes = [Path("/dev/stdin" if str(path) == "-" else path).resolve() for path in paths if is_pipe(path)]
    if len(set(pipes)) < len(pipes):
        raise InputError("a pipe can be read only once, and one is given twice")


def _looks_like_path(argument: str) -> bool:
    name = argument.strip()
    if not name or "\n" in name:
        return False
    if name.lower().endswith(_SUFFIXES):
        return True
    folder, slash, _ = name.replace("\\", "/").partition("/")
    if len(name.split()) == 1:
        return bool(_ENDS_IN_SUFFIX.search(name) or (slash and not _FRACTION.fullmatch(name)))
    is_rooted = bool(_STARTS_AS_PATH.match(name)) or (bool(slash) and os.path.isdir(folder))  # noqa: PTH112
    return is_rooted and not name.endswith((".", "!", "?"))
