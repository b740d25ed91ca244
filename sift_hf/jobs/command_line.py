"""What every command runs inside."""

import errno
import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ..modeling.errors import InputError, visible
from .console import print_above_bars, without_weight_bars
from .memory import keep_freed_memory

FOUND, FAILED = 1, 2  # exit statuses, as grep and diff have them


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_above_bars(visible(self.format(record)), sys.stderr)


def _write_every_character() -> None:
    """Windows gives redirected output the local code page, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def command_line() -> Iterator[None]:
    with reporting(), with_pytorch():
        yield


@contextmanager
def with_pytorch() -> Iterator[None]:
    """For a command that trains, or reads tables. The imports take seconds."""
    # PyTorch says this of code in PyTorch Geometric and transformers, which no user of ours can change.
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    import datasets
    import torch

    from .auto_classes import register_auto_classes

    register_auto_classes()
    # A confident model's gradients underflow, which slows a CPU severalfold. Threads inherit this when they start.
    torch.set_flush_denormal(True)
    keep_freed_memory()
    had_bars = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()  # `map_rows` then draws one for a step that takes a while
    try:
        with without_weight_bars():
            yield
    finally:
        torch.set_flush_denormal(False)
        if had_bars:
            datasets.enable_progress_bars()


@contextmanager
def reporting() -> Iterator[None]:
    """Show our progress messages, and end every failure with the status 2. A user's mistake gets no traceback."""
    logger, handler = logging.getLogger("sift_hf"), _ConsoleHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    _write_every_character()
    try:
        try:
            yield
        finally:
            sys.stdout.flush()  # or a full disk would show only as Python ends
    except BrokenPipeError:  # as under `| head`
        _discard_output()
        sys.exit(FAILED)
    except (InputError, OSError) as error:
        print(message := visible(f"error: {error}"), file=sys.stderr)
        if getattr(error, "errno", None) == errno.ENOSPC:
            _discard_output()
        failure = SystemExit(message)
        failure.code = FAILED
        raise failure from error
    except Exception:
        traceback.print_exc()
        sys.exit(FAILED)
    except KeyboardInterrupt:
        print(
            "Interrupted. To go on from what was saved, repeat the command without --overwrite_output_dir.",
            file=sys.stderr,
        )
        sys.exit(130)
    finally:
        logger.removeHandler(handler)


def _discard_output() -> None:
    """Python would try to write the rest as it ends, and change the status."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
