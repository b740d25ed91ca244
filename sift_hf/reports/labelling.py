"""A table of pairs for the user to label."""

import heapq
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path


def write_to_label(path: Path, pairs: Iterable[Sequence[str]], count: int) -> int:
    """A fixed random sample, which teaches a judge more than the pairs that the model is least sure of.

    The table has no score, which would sway the labels.
    """
    from ..preprocessing.tables.writing import TO_LABEL_COLUMNS, write_table  # Arrow takes a while to import

    chosen = heapq.nsmallest(count, pairs, key=lambda pair: sha256(ascii(list(pair)).encode()).digest())
    rows = list(dict.fromkeys((first, second, None) for first, second in chosen))
    write_table(path, TO_LABEL_COLUMNS, rows)
    return len(rows)
