"""Add graphs to a job's splits, on this process's device, sharing the work among its processes."""

from collections.abc import Mapping, Sequence
from typing import Any

from accelerate import PartialState
from datasets import Dataset, DatasetDict

from ..preprocessing.columns.access import read_column
from ..preprocessing.columns.graphs import add_graphs, check_texts
from ..preprocessing.parsers.graph_cache import CachedParser
from ..preprocessing.parsers.shared_parsing import parse_across_processes
from .loading import on_device


def parse_splits(
    splits: Mapping[str, Dataset],
    origins: Mapping[str, str],
    parser: Any,
    text_columns: Sequence[str],
    state: PartialState,
) -> dict[str, Dataset]:
    cached = CachedParser(on_device(parser, state.device))
    check_texts({origins[name]: split for name, split in splits.items()}, cached, text_columns)
    if state.num_processes > 1:
        texts = (text for split in splits.values() for column in text_columns for text in read_column(split, column))
        parse_across_processes(cached, texts, state)
    with state.local_main_process_first():
        return dict(add_graphs(DatasetDict(splits), cached, text_columns))
