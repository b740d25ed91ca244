"""Add graphs to a job's splits, on this process's device, sharing the work among its processes."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from accelerate import PartialState
from accelerate.utils import gather_object
from datasets import Dataset, DatasetDict

from ..modeling.batching import batched
from ..modeling.graph import Parser
from ..preprocessing.columns.access import read_column
from ..preprocessing.columns.graphs import add_graphs, check_texts
from ..preprocessing.parsers.graph_cache import CachedParser
from .loading import on_device

logger = logging.getLogger(__name__)


def parse_splits(
    splits: Mapping[str, Dataset],
    origins: Mapping[str, str],
    parser: Parser,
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


def parse_across_processes(parser: CachedParser, texts: Iterable[str], state: PartialState) -> None:
    """Leave every text's graph in every process's cache. All processes must call this with the same texts."""
    for batch in batched(texts, parser.batch_size * state.num_processes):
        mine = list(dict.fromkeys(batch))[state.process_index :: state.num_processes]
        # Sent, not just stored: processes on other machines have caches of their own.
        parser.store(dict(gather_object(list(zip(mine, parser(mine), strict=True)))))
    logger.info("Process %d of %d parsed %d texts.", state.process_index + 1, state.num_processes, parser.parsed)
