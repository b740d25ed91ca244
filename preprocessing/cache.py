"""Where tables, graphs and frozen states are cached."""

import os
from contextlib import suppress
from pathlib import Path

import datasets
from datasets.fingerprint import get_temporary_cache_files_directory


def cache_folder() -> Path:
    return Path(datasets.config.HF_DATASETS_CACHE, "sift_hf")


def writable_cache_folder() -> Path:
    """For what has to be on disk: a temporary folder stands in if the cache is off or cannot be written."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    if datasets.is_caching_enabled() and os.access(cache_folder(), os.W_OK | os.X_OK):
        return cache_folder()
    return Path(get_temporary_cache_files_directory())
