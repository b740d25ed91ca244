"""Train on a stream of raw rows."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import count
from typing import Any

import torch
from datasets import IterableDataset

from ..modeling.errors import at
from ..modeling.inputs_collator import SemanticGraphCollator
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.loading import on_device
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.inputs import RowEncoder
from ..preprocessing.parsers.graph_cache import CachedParser
from .graphs import GraphSource
from .task_data import TaskData

_ROW = "__row__"
_SHUFFLE_BUFFER = 10_000


class EndlessStream(torch.utils.data.IterableDataset):
    """Pass after pass as one epoch: the Trainer can find its place again only within a stream's first."""

    def __init__(self, stream: IterableDataset, seed: int) -> None:
        self.rows = stream.map(_number, with_indices=True)
        self.seed = seed

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for seed in count(self.seed):
            row = None
            for row in self.rows.shuffle(seed=seed, buffer_size=_SHUFFLE_BUFFER):
                yield row
            if row is None:  # a data loader's worker that got no shard
                return


def _number(_: Any, row: int) -> dict[str, int]:
    return {_ROW: row}


class StreamCollator(SemanticGraphCollator):
    """Parses and encodes raw rows as it batches them. Each process reads every row, but parses only its own."""

    def __init__(
        self, processor: SemanticGraphProcessor, data: TaskData, graphs: GraphSource, has_workers: bool
    ) -> None:
        super().__init__(processor)
        self.origin = data.origins["train"]
        self.encoder = RowEncoder(data.splits["train"], processor, data.text_columns, data.label_column)
        self.parser = None
        if "train" in graphs.unparsed:  # a forked worker cannot use an accelerator
            self.parser = CachedParser(on_device(deepcopy(graphs.parser), "cpu") if has_workers else graphs.parser)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        if _ROW not in rows[0]:
            return super().__call__(rows)
        batch: dict[str, list[Any]] = {name: [row.get(name) for row in rows] for name in rows[0]}
        if self.parser is not None:
            for column in self.encoder.text_columns:
                # The encoder reports, by row, what is not a text.
                batch[graph_column(column)] = self.parser(
                    [text if isinstance(text, str) else "" for text in batch[column]]
                )
        with at(self.origin):
            encoded = self.encoder(batch, batch[_ROW])
        return super().__call__(
            [dict(zip(encoded, values, strict=True)) for values in zip(*encoded.values(), strict=True)]
        )
