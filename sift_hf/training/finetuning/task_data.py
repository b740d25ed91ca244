"""A job's rows, with their columns and labels, and the groups of them that must stay on one side of a split."""

import hashlib
import logging
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset, IterableDataset

from ...data.sources import role_of
from ...modeling.configuration_sift import SiftConfigBase
from ...preprocessing.columns.access import graph_column, read_column
from ...preprocessing.columns.label_cells import is_missing, label_key
from ...preprocessing.columns.labels import LabelSet
from ..linear.solver import text_groups

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskData:
    splits: dict[str, Dataset]  # when streaming, "train" is the stream's first rows
    origins: dict[str, str]
    text_columns: list[str]
    label_column: str
    labels: LabelSet
    group_column: str | None = None
    stream: IterableDataset | None = None

    @property
    def graph_columns(self) -> list[str]:
        return [graph_column(column) for column in self.text_columns]

    def has_graphs(self, name: str) -> bool:
        return set(self.graph_columns) <= set(self.splits[name].column_names)

    def named(self, role: str) -> list[str]:
        return [name for name in self.splits if role_of(name) == role]

    def needing_graphs(self, config: SiftConfigBase) -> list[str]:
        """SIFT-Light reads graphs in training alone, and a judge in pairs alone."""
        if config.is_judge and len(self.text_columns) == 1:
            return []
        return list(self.splits) if config.needs_graphs else self.named("train") if config.uses_graphs else []


def group_rows(data: TaskData, name: str, by_each_text: bool = False) -> np.ndarray:
    """Each row's group in the split `name`, in order of appearance. `by_each_text` joins rows that share a text."""
    split = data.splits[name]
    keys = [_example_keys(split, data.text_columns)]
    if (keys[0] == keys[0][0]).all() and data.has_graphs(name):  # the texts only stand in for the graphs
        keys = [_example_keys(split, data.graph_columns)]
    if by_each_text:
        keys += [_example_keys(split, [column]) for column in data.text_columns]
    if data.group_column in split.column_names:
        keys.append(_group_keys(split, str(data.group_column)))
    return text_groups(*(column.tolist() for column in keys))


def report_overlap(data: TaskData) -> None:
    """For validation rows that the user chose. Ours have none."""
    train = data.splits["train"]
    examples = _example_keys(train, data.text_columns)
    for name in data.named("validation"):
        split, origin = data.splits[name], data.origins[name]
        if count := np.isin(_example_keys(split, data.text_columns), examples).sum():
            logger.warning("%s: %d of %d validation rows are also in training.", origin, count, len(split))
        if (column := data.group_column) and column in split.column_names:
            groups = {label_key(value) for value in read_column(train, column) if not is_missing(value)}
            if count := sum(label_key(value) in groups for value in read_column(split, column)):
                logger.warning("%s: %d of %d validation rows have a %r of training.", origin, count, len(split), column)


def _example_keys(split: Dataset, columns: Sequence[str]) -> np.ndarray:
    """The same for rows that differ only in case, spacing, Unicode form or the order of their two texts."""
    rows = zip(*(read_column(split, column) for column in columns), strict=True)
    return _hashes("\n".join(sorted(map(_plain, row))) for row in rows)


def _plain(value: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


def _group_keys(split: Dataset, column: str) -> np.ndarray:
    """A row with an empty cell is in no group."""
    cells = enumerate(read_column(split, column))
    return _hashes(f"\n{row}" if is_missing(value) else f"\n\n{label_key(value)}" for row, value in cells)


def _hashes(texts: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in texts)
    return np.fromiter(map(int.from_bytes, digests), dtype=np.uint64)
