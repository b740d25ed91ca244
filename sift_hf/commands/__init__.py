"""The `sift-hf` command's first argument. Each command is a module here, with a `main`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__

COMMANDS = {
    "diff": "show what changed in meaning between two texts or documents",
    "check": "check a summary against its source",
    "duplicates": "find the texts in a file that mean the same",
    "predict": "label a text, a pair or a file",
    "serve": "answer those four over HTTP",
    "train": "finetune a classifier, from raw text",
    "parse": "add graph columns to a dataset, and save or push it",
    "compare": "find out whether the graph helps on your data",
    "diagnose": "score an NLI model on HANS and the GLUE diagnostic set",
    "draw": "draw a text's graph",
    "score": "score one graph file against another",
    "push": "put a saved model or parser on the Hub, and nothing else from its folder",
    "export": "save a model as ONNX, or as a stock classifier",
    "app": "use diff and check, or try a model, in the browser",
    "train-parser": "train a biaffine parser on graph banks",
    "probe": "measure how much of a graph bank's structure a frozen encoder shows",
}
_WITHOUT_PYTORCH = ("diff", "check", "duplicates", "predict", "serve", "draw")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="sift-hf",
        description="Classify and compare texts by their semantic graphs.",
        epilog="commands:\n" + "\n".join(f"  {name:14}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below; each has --help")
    argv = sys.argv[1:] if argv is None else argv
    command = parser.parse_args(argv[:1]).command
    from ..console import command_line  # only now, so that --help and a mistyped command are answered at once

    with command_line(needs_pytorch=command not in _WITHOUT_PYTORCH):
        import_module(f"sift_hf.commands.{command.replace('-', '_')}").main(argv[1:])
