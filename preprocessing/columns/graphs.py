"""Add graph columns to a dataset, and collect the relations in them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import pyarrow.compute as pc
from datasets import Dataset, Features, List, Value
from datasets.fingerprint import generate_random_fingerprint

from ...modeling.errors import InputError, at
from ...modeling.graph import GRAPH_FORMAT_VERSION, Parser, check_text
from ..cache import map_rows
from ..parsers.graph_cache import CachedParser
from .access import Split, as_text_columns, column_names, find_column, graph_column, like, read_column, splits_of

AnyDataset = TypeVar("AnyDataset")

GRAPH_FEATURE = {
    "starts": List(Value("int32")),
    "ends": List(Value("int32")),
    "concepts": List(Value("string")),
    "sources": List(Value("int32")),
    "targets": List(Value("int32")),
    "relations": List(Value("string")),
    "tops": List(Value("int32")),
    "formalism": Value("string"),
    "parser": Value("string"),
    "format_version": Value("int32"),
}
_RARE_COUNT = 5
_RARE_SHARE = 0.01


def add_graphs(dataset: AnyDataset, parser: Parser, text_columns: str | Sequence[str]) -> AnyDataset:
    """Parse a dataset's texts, each distinct one once.

    Args:
        dataset: A Dataset, an IterableDataset or a dict of either.
        parser: From `load_parser`. If it has a `fingerprint`, its graphs are cached for later runs too.
        text_columns: One name, or those of a pair.

    Returns:
        The dataset with a column `NAME_graph` for each text column.
    """
    cached, names, splits = CachedParser.of(parser), as_text_columns(text_columns), splits_of(dataset)
    check_texts(splits, cached, names)
    return like(dataset, {name: _add_to_split(split, cached, names, name) for name, split in splits.items()})


def check_texts(splits: dict[str | None, Split], parser: CachedParser, names: Sequence[str]) -> None:
    """Find every fault that needs no parsing to be found, before the slow part starts."""

    def texts() -> Iterator[str]:
        for split_name, split in splits.items():
            with at(split_name):
                for column in [find_column(column_names(split), name) for name in names]:
                    if isinstance(split, Dataset):
                        yield from checked_texts(read_column(split, column), column)

    remaining = texts()
    parser.require(remaining)
    for _ in remaining:
        pass


def checked_texts(texts: Any, column: str, first_row: int = 0) -> Iterator[str]:
    for row, text in enumerate(texts, start=first_row + 1):
        try:
            check_text(text)
        except InputError as error:
            raise InputError(f"row {row}, column {column!r}: {error}") from None
        yield text


def _add_to_split(split: Split, parser: CachedParser, names: list[str], split_name: str | None) -> Split:
    columns = [find_column(column_names(split), name) for name in names]

    def parse(batch: dict[str, list[Any]], rows: list[int]) -> dict[str, list[Any]]:
        graphs = parser([text for column in columns for text in checked_texts(batch[column], column, rows[0])])
        return {graph_column(column): graphs[i * len(rows) : (i + 1) * len(rows)] for i, column in enumerate(columns)}

    # Without `features`, a first batch of empty graphs would fix the wrong types.
    features = split.features and Features(
        {**split.features, **{graph_column(column): GRAPH_FEATURE for column in columns}}
    )
    options = {"batched": True, "with_indices": True, "features": features, "batch_size": parser.batch_size}
    if not isinstance(split, Dataset):
        return split.map(parse, **{**options, "batch_size": min(parser.batch_size, 64)})
    if len(split) == 0:
        return Dataset.from_dict({column: [] for column in features}, features=features)
    identity = [parser.cache_key or generate_random_fingerprint(), columns, GRAPH_FORMAT_VERSION]
    return map_rows(split, parse, identity, **options, desc=f"Parsing {split_name or ''}".strip())


def count_empty_graphs(split: Dataset, text_column: str) -> int:
    column = graph_column(text_column)
    batches = split.select_columns(column).with_format("arrow").iter(10_000)
    sizes = (pc.list_value_length(pc.struct_field(batch[column], "starts")).to_pylist() for batch in batches)
    return sum(found.count(0) for found in sizes)


def collect_relations(dataset: Dataset) -> list[str]:
    """List the relations for a model's config.

    Args:
        dataset: From `add_graphs`. Its "train" split is read if it has one, and of a stream a sample.

    Returns:
        The relations, sorted. Those seen fewer than five times are left out, up to 1% of all edges, so that the
        unknown id is trained.
    """
    splits = splits_of(dataset)
    counts: Counter[str] = Counter()
    for split in [splits["train"]] if "train" in splits else splits.values():
        names = column_names(split)
        columns = [name for name in names if name.endswith("_graph")]
        if not columns:
            raise InputError(f"there is no graph column among {names}: call add_graphs first")
        for column in columns:
            for graph in read_column(split, column):
                if isinstance(graph, dict) and isinstance(graph.get("relations"), list):  # `encode` reports the others
                    counts.update(relation for relation in graph["relations"] if isinstance(relation, str))
    allowance = _RARE_SHARE * counts.total()
    for relation, count in sorted(counts.items(), key=lambda item: (item[1], item[0])):
        allowance -= count
        if count < _RARE_COUNT and allowance >= 0:
            del counts[relation]
    return sorted(counts)
