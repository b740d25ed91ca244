"""Find a dataset's columns by name, and read them a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

from datasets import Dataset, IterableDataset

from ...modeling.errors import InputError, excerpt
from ..mapped_files import read_batches

Split: TypeAlias = Dataset | IterableDataset
STREAM_SAMPLE_ROWS = 2_000


def graph_column(text_column: str) -> str:
    return f"{text_column}_graph"


def name_key(name: str) -> str:
    """Names that differ only in case, spaces, hyphens and underscores are the same name."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def split_names(names: str | Sequence[str] | None) -> list[str] | None:
    """Column names given as a list, between commas, or both."""
    if names is None:
        return None
    return [name.strip() for item in ([names] if isinstance(names, str) else names) for name in item.split(",")]


def match_column(columns: Iterable[str], name: str) -> str | None:
    columns = list(columns)
    matches = [name] if name in columns else [column for column in columns if name_key(column) == name_key(name)]
    if len(matches) > 1:
        raise InputError(f"the column {name!r} could be any of {matches}")
    return matches[0] if matches else None


def find_column(columns: Iterable[str], name: str) -> str:
    columns = list(columns)
    found = match_column(columns, name)
    if found is None:
        raise InputError(f"there is no column {name!r}; the columns are {listed(columns)}")
    return found


def listed(columns: Iterable[str]) -> str:
    """For a message. There is room for the dotted names of an annotation tool's export."""
    return excerpt(list(columns), 3_000)


def column_names(dataset: Split) -> list[str]:
    if not isinstance(dataset, Split):
        raise InputError(f"expected a dataset from the datasets library, not a {type(dataset).__name__}")
    return list(dataset.column_names or next(iter(dataset), {}))


def as_text_columns(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def splits_of(dataset: Any) -> dict[str | None, Split]:
    """A lone dataset as a split with no name."""
    return dict(dataset) if isinstance(dataset, Mapping) else {None: dataset}


def like(original: Any, splits: Mapping[str | None, Split]) -> Any:
    """The inverse of `splits_of`."""
    return type(original)(splits) if isinstance(original, Mapping) else splits[None]  # type: ignore[call-arg]


def read_column(dataset: Split, column: str) -> Iterator[Any]:
    """Every value of a dataset's column, or the first few thousand of a stream's."""
    if isinstance(dataset, IterableDataset):
        yield from (row[column] for row in islice(dataset, STREAM_SAMPLE_ROWS))
    else:
        for batch in read_batches(dataset.with_format(None).select_columns(column)):
            yield from batch[column]
