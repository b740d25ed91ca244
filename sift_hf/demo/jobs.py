"""`make demo`: the three jobs on real text, with no labels."""

import ast
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from ..checking.check import check
from ..deduplicating.duplicates import find_duplicates
from ..diffing.diff import diff
from ..reports.terminal import Terminal

_OLD, _NEW = (Path(__file__).with_name(f"GFDL-{version}.txt") for version in ("1.2", "1.3"))
_SUMMARY = """You may copy and distribute the Document in any medium, commercially or not. If you publish more than 500
printed copies, you must enclose them in covers that carry the Cover Texts. Oracle may publish new versions of the
License. Translation is considered a kind of modification."""
_PACKAGES = ("asyncio", "concurrent", "logging", "multiprocessing")
_SHOWN_PAIRS = 8


def main(output: Path = Path("demo-output")) -> None:
    terminal = Terminal.of_output()

    def announce(title: str) -> None:
        print(f"\n{terminal.text(title, 'bold')}\n", flush=True)

    announce("1. What changed from version 1.2 of the GNU Free Documentation License to 1.3?")
    changes = diff(_OLD, _NEW)
    print(changes.as_text(terminal))
    changes.save(output / "diff.html")

    announce("2. Does that licence support this summary? It was written for the demo, with two mistakes.")
    checked = check(_NEW, _SUMMARY)
    print(checked.as_text(terminal))
    checked.save(output / "check.html")

    messages = sorted(set(_error_messages()))
    announce(f"3. Which of {len(messages)} error messages in Python's standard library say the same?")
    for pair in find_duplicates(messages)[:_SHOWN_PAIRS]:
        print(terminal.text(f"{pair['score']:.2f}  {messages[pair['first']]}\n      {messages[pair['second']]}"))
    print(f"\nThe pages are {output / 'diff.html'} and {output / 'check.html'}.")


def _error_messages() -> Iterator[str]:
    for package in _PACKAGES:
        for path in Path(sysconfig.get_path("stdlib"), package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Raise(exc=ast.Call(args=[ast.Constant(str(message))])) if len(message.split()) > 3:
                        yield message
