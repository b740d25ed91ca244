"""The `sift-hf` command."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from . import __version__, export_command, parse_command, predict_command
from .comparison import job as compare_job
from .diagnostics import command as diagnose_command
from .drawing import command as draw_command
from .finetuning.arguments import Arguments
from .finetuning.job import run_job
from .modeling.errors import InputError
from .parser_training import job as parser_job
from .probing import job as probe_job

_COMMANDS = {
    "train": (
        lambda argv: run_job(Arguments.from_flags(argv, "sift-hf train")),
        "finetune a classifier, from raw text",
    ),
    "predict": (predict_command.main, "label a text, a pair or a file"),
    "parse": (parse_command.main, "add graph columns to a dataset, and save or push it"),
    "compare": (compare_job.main, "find out whether the graph helps on your data"),
    "diagnose": (diagnose_command.main, "score an NLI model on HANS and the GLUE diagnostic set"),
    "draw": (draw_command.main, "draw a text's graph"),
    "export": (export_command.main, "save SIFT-Light or the baseline as a stock RoBERTa classifier"),
    "train-parser": (parser_job.main, "train a biaffine parser on graph banks"),
    "probe": (probe_job.main, "measure how much of a graph bank's structure a frozen encoder shows"),
}


@contextmanager
def command_line() -> Iterator[None]:
    """Show our progress messages, and turn a user's mistake into a message without a traceback."""
    logger, handler = logging.getLogger("sift_hf"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    # A confident model's gradients underflow, which slows a CPU severalfold. Threads inherit this when they start.
    torch.set_flush_denormal(True)
    try:
        yield
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print(
            "Interrupted. To go on from what was saved, repeat the command without --overwrite_output_dir.",
            file=sys.stderr,
        )
        sys.exit(130)
    finally:
        logger.removeHandler(handler)
        torch.set_flush_denormal(False)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="sift-hf",
        description="Finetune RoBERTa with semantic graphs.",
        epilog="commands:\n" + "\n".join(f"  {name:14}{summary}" for name, (_, summary) in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help="one of those below; each has --help")
    argv = sys.argv[1:] if argv is None else argv
    command = parser.parse_args(argv[:1]).command
    with command_line():
        _COMMANDS[command][0](argv[1:])
