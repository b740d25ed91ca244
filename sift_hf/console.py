"""What every command runs inside: its messages, its progress bars and its exit status."""

import ctypes
import errno
import io
import logging
import os
import platform
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from typing import TextIO

from huggingface_hub.utils import tqdm as hub_bar
from tqdm.auto import tqdm

from .modeling.errors import InputError, visible

logger = logging.getLogger(__name__)

FOUND, FAILED = 1, 2  # exit statuses, as grep and diff have them

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_above_bars(visible(self.format(record)), sys.stderr)


def _write_every_character() -> None:
    """Windows gives redirected output the local code page, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def command_line(needs_pytorch: bool = True) -> Iterator[None]:
    # PyTorch says this of code in PyTorch Geometric and transformers, which no user of ours can change.
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    _keep_freed_memory()
    with _reporting(), _with_pytorch() if needs_pytorch else nullcontext():
        yield


@contextmanager
def _with_pytorch() -> Iterator[None]:
    """The imports take seconds."""
    import datasets
    import torch

    from .hub.auto_classes import register_auto_classes

    register_auto_classes()
    # A confident model's gradients underflow, which slows a CPU severalfold. Threads inherit this when they start.
    torch.set_flush_denormal(True)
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
def _reporting() -> Iterator[None]:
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
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and not find_spec("torch"):
            print(
                f"error: this needs {error.name}, which the light install lacks: install all of sift_hf",
                file=sys.stderr,
            )
        else:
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


@contextmanager
def without_weight_bars() -> Iterator[None]:
    """transformers draws a bar for every model that it loads or saves. Those of downloads and training stay."""
    from transformers.utils import logging as transformers_logging  # the quick commands do without

    previous = transformers_logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        transformers_logging.set_tqdm_hook(previous)


@contextmanager
def each_message_once() -> Iterator[None]:
    """For a study, whose runs all find the same in their data."""
    said = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_said = record.getMessage() in said
        said.add(record.getMessage())
        return not was_said

    loggers = [logging.getLogger(name) for name in list(logging.root.manager.loggerDict) if name.startswith("sift_hf.")]
    for logger in loggers:
        logger.addFilter(is_new)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_new)


def print_above_bars(line: str, file: TextIO | None = None) -> None:
    # `write` walks through all bars, and an upload in the background opens its own under the Hub's lock.
    with hub_bar.get_lock():
        tqdm.write(line, file)


def _keep_freed_memory() -> None:
    """glibc gives large blocks back to the system, and every training step would fault their pages in again.

    A program of your own gets the same with MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=17000000000.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)


def release_freed_memory() -> None:
    """Between stages, when the next one's large arrays would not fit the gaps that the last one left."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
