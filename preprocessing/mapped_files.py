"""Keep a pass over a dataset from filling the process's memory."""

import ctypes
import mmap
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_ROWS_AT_ONCE = 1000


def release_pages(dataset: Any) -> None:
    """Its Arrow files are mapped, and each page that was read counts as ours until it is handed back to the cache."""
    files = {str(Path(file["filename"]).resolve()) for file in dataset.cache_files}
    if sys.platform != "linux":
        return
    for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        addresses, permissions, *_, name = line.split(maxsplit=5)
        is_temporary = name.endswith("(deleted)") and permissions == "r--s"  # see `temporary_table`
        if is_temporary or (name in files and "w" not in permissions):
            start, end = (int(address, 16) for address in addresses.split("-"))
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def read_batches(dataset: Any) -> Iterator[dict[str, list[Any]]]:
    for batch in dataset.iter(_ROWS_AT_ONCE):
        yield batch
        if len(dataset) > _ROWS_AT_ONCE:
            release_pages(dataset)
