"""The job's model inputs, from rows or from a stream, and a summary of what encoding did to them."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import count
from typing import Any

import torch
from datasets import Dataset, IterableDataset

from ...modeling.errors import InputError, at, excerpt
from ...modeling.inputs_collator import SemanticGraphCollator
from ...modeling.processing_sift import SemanticGraphProcessor
from ...parsers.loading import on_device
from ...preprocessing.columns.access import graph_column, read_column
from ...preprocessing.columns.graphs import count_empty_graphs
from ...preprocessing.columns.inputs import RowEncoder, encode_split
from ...preprocessing.parsers.graph_cache import CachedParser
from .graphs import GraphSource
from .labels import describe_labels
from .task_data import TaskData

logger = logging.getLogger(__name__)


_ROW = "__row__"
_SHUFFLE_BUFFER = 10_000


def encode_data(data: TaskData, processor: SemanticGraphProcessor) -> dict[str, Dataset]:
    """Each split with the model's inputs, its labels and `truncated` beside its own columns."""
    encoded = {}
    for name, split in data.splits.items():
        with at(data.origins[name]):
            encoder = RowEncoder(split, processor, data.text_columns, data.label_column, are_checked=True)
            encoded[name] = encode_split(split, encoder)
    return encoded


def model_inputs(name: str, encoded: Dataset, data: TaskData, processor: SemanticGraphProcessor) -> Dataset:
    """Only the columns that the model reads."""
    names = processor.input_names(with_graphs=name in data.needing_graphs(processor.config))
    has_labels = data.label_column in data.splits[name].column_names
    names += ["labels"] * has_labels + ["word_targets"] * processor.config.is_verifier
    return encoded.select_columns(names)


def summarise(data: TaskData, encoded: Mapping[str, Dataset], processor: SemanticGraphProcessor) -> str:
    lines = [f"Texts: {' and '.join(map(excerpt, data.text_columns))}."]
    if labelled := data.named("train") + data.named("validation"):
        found = describe_labels(data.labels, list(read_column(encoded[labelled[0]], "labels")))
        lines.append(f"Labels: {excerpt(data.label_column)}, {found}.")
    counts = {
        f"{name} (sample)" if name == "train" and data.stream else name: _count(split, data.text_columns, processor)
        for name, split in encoded.items()
    }
    return "\n".join([*lines, _table(counts)])


def check_empty_graphs(data: TaskData, name: str, is_trained_on: bool) -> None:
    split, origin = data.splits[name], data.origins[name]
    total = len(split) * len(data.text_columns)
    empty = sum(count_empty_graphs(split, column) for column in data.text_columns)
    if empty == total and is_trained_on:
        raise InputError(
            f"{origin}: all {total:,} graphs are empty, so the model would learn nothing from them. "
            "Check the text columns and --parser, or train --sift_variant baseline"
        )
    if empty:
        logger.warning("%s: %d of %d graphs (%.3g%%) are empty.", origin, empty, total, 100 * empty / total)


def _count(encoded: Dataset, text_columns: list[str], processor: SemanticGraphProcessor) -> Counter[str]:
    counts = Counter({"rows": len(encoded), "truncated": sum(encoded["truncated"][:])})
    if {"graph_nodes", "match_evidence"} & set(encoded.column_names):
        known = set(processor.config.relations)
        for batch in encoded.select_columns([graph_column(column) for column in text_columns]).iter(1000):
            for graphs in zip(*batch.values(), strict=True):
                counts["with an empty graph"] += any(not graph["starts"] for graph in graphs)
                if processor.config.has_graph_layers:
                    counts["with an unknown relation"] += any(set(graph["relations"]) - known for graph in graphs)
    return counts


def _table(counts: Mapping[str, Counter[str]]) -> str:
    headings = list(next(iter(counts.values())))
    width = max(len(name) for name in ("split", *counts))
    lines = ["split".ljust(width) + "".join(f"{heading:>{max(len(heading), 7) + 2}}" for heading in headings)]
    for name, row in counts.items():
        lines.append(
            name.ljust(width) + "".join(f"{count:>{max(len(heading), 7) + 2},}" for heading, count in row.items())
        )
    return "\n".join(lines)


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
