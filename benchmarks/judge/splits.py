"""The rows that every system gets: a training pool, dev rows and test rows, which share no group and no text."""

import json
import random
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from .sets import SOURCES, Row

POOL_ROWS, DEV_ROWS, TEST_ROWS = 700, 300, 500
SIZES = (8, 16, 64, 256)
SAMPLES = 5


class Split(NamedTuple):
    name: str
    output: Path  # the folder for results and caches
    pool: list[Row]
    dev: list[Row]
    test: list[Row]

    def sample(self, size: int, number: int) -> list[Row]:
        """With the classes in the pool's proportions. A smaller sample lies within the larger of the same number."""
        totals, taken = Counter(row.label for row in self.pool), Counter[int]()
        places = {}
        for row in random.Random(number).sample(self.pool, len(self.pool)):
            places[row] = taken[row.label] / totals[row.label]
            taken[row.label] += 1
        return sorted(places, key=places.__getitem__)[:size]


def _shared(row: Row) -> set[tuple[str, str]]:
    return {("group", row.group)} | {("text", text.casefold()) for text in row.texts if text}


def draw_rows(name: str, data: Path) -> list[list[Row]]:
    """The test rows are drawn first. Rows that share anything with them are lost to the dev rows, and so on."""
    sides: list[list[Row]] = []
    used: set[tuple[str, str]] = set()
    for rows, size in zip(SOURCES[name].read(data)[::-1], (TEST_ROWS, DEV_ROWS, POOL_ROWS), strict=True):
        free = {row for row in rows if not _shared(row) & used}
        sides.insert(0, sorted(free, key=lambda row: sha256(json.dumps(row).encode()).digest())[:size])
        used.update(*map(_shared, sides[0]))
    return sides


def load_split(name: str, data: Path, output: Path) -> Split:
    """It is kept in `output`, so that results made on different days are of the same rows."""
    path = output / "rows" / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(draw_rows(name, data)))
    return Split(name, output, *([Row(*row) for row in rows] for rows in json.loads(path.read_text())))
