"""The job's model inputs, and a summary of what encoding did to the rows."""

import logging
from collections import Counter
from collections.abc import Mapping

from datasets import Dataset

from ..modeling.errors import InputError, at, excerpt
from ..modeling.processing_sift import SemanticGraphProcessor
from ..preprocessing.columns.access import graph_column, read_column
from ..preprocessing.columns.graphs import count_empty_graphs
from ..preprocessing.columns.inputs import RowEncoder, encode_split
from .labels import describe_labels
from .task_data import TaskData

logger = logging.getLogger(__name__)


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
    return encoded.select_columns([*names, "labels"] if has_labels else names)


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
