"""What `diff` and `check` share as commands."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..jobs.command_line import FOUND
from ..jobs.options import UsageError, option, switch
from ..preprocessing.text_files import check_encoding
from ._labelling import LabellingArguments
from ._paths import LITERAL_HELP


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
