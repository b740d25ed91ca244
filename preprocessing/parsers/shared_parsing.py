"""Share the parsing of a dataset out among the processes of a distributed run."""

import logging
from collections.abc import Iterable

from accelerate import PartialState
from accelerate.utils import gather_object

from ...modeling.encoder_batching import batched
from .graph_cache import CachedParser

logger = logging.getLogger(__name__)


def parse_across_processes(parser: CachedParser, texts: Iterable[str], state: PartialState) -> None:
    """Leave every text's graph in every process's cache. All processes must call this with the same texts."""
    for batch in batched(texts, parser.batch_size * state.num_processes):
        mine = list(dict.fromkeys(batch))[state.process_index :: state.num_processes]
        # Sent, not just stored: processes on other machines have caches of their own.
        parser.store(dict(gather_object(list(zip(mine, parser(mine), strict=True)))))
    logger.info("Process %d of %d parsed %d texts.", state.process_index + 1, state.num_processes, parser.parsed)
