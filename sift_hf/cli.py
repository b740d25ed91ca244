"""What every command runs inside."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from .launcher import main as main
from .modeling.errors import InputError, visible


class _VisibleFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(super().format(record))


@contextmanager
def command_line() -> Iterator[None]:
    """Show our progress messages, and turn a user's mistake into a message without a traceback."""
    logger, handler = logging.getLogger("sift_hf"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    handler.setFormatter(_VisibleFormatter())
    logger.addHandler(handler)
    # A confident model's gradients underflow, which slows a CPU severalfold. Threads inherit this when they start.
    torch.set_flush_denormal(True)
    try:
        yield
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        sys.exit(visible(f"error: {error}"))
    except KeyboardInterrupt:
        print(
            "Interrupted. To go on from what was saved, repeat the command without --overwrite_output_dir.",
            file=sys.stderr,
        )
        sys.exit(130)
    finally:
        logger.removeHandler(handler)
        torch.set_flush_denormal(False)
