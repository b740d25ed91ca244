"""The `sift-hf` command."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from . import __version__
from .modeling.errors import InputError

# Each command's module, which has a `main`. None is imported until it is asked for.
_COMMANDS = {
    "train": ("finetuning.job", "finetune a classifier, from raw text"),
    "predict": ("commands.predict", "label a text, a pair or a file"),
    "diff": ("commands.diff", "show which edges differ between two texts"),
    "parse": ("commands.parse", "add graph columns to a dataset, and save or push it"),
    "compare": ("comparison.job", "find out whether the graph helps on your data"),
    "diagnose": ("commands.diagnose", "score an NLI model on HANS and the GLUE diagnostic set"),
    "draw": ("commands.draw", "draw a text's graph"),
    "export": ("commands.export", "save SIFT-Light or the baseline as a stock RoBERTa classifier"),
    "train-parser": ("parser_training.job", "train a biaffine parser on graph banks"),
    "probe": ("probing.job", "measure how much of a graph bank's structure a frozen encoder shows"),
}


@contextmanager
def command_line() -> Iterator[None]:
    """Show our progress messages, and turn a user's mistake into a message without a traceback."""
    import torch  # here, so that --help does not wait for it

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
        import_module(".api", __package__)
        import_module(f".{_COMMANDS[command][0]}", __package__).main(argv[1:])
