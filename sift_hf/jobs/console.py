"""Keep the console to what a user needs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from huggingface_hub.utils import tqdm as hub_bar
from tqdm.auto import tqdm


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
