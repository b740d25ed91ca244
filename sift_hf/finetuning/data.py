"""The job's rows: loaded and checked."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from datasets import Dataset, IterableDataset

from ..data.label_column import choose_label_column
from ..data.sources import TABLE_ARGUMENTS, load_source, role_of, with_text_columns
from ..data.text_columns import rename_like
from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.errors import InputError, at
from ..modeling.graph import check_graph, check_text
from ..preprocessing.columns.access import (
    STREAM_SAMPLE_ROWS,
    Split,
    graph_column,
    read_column,
    split_names,
)
from ..preprocessing.columns.labels import read_labels
from .arguments import Arguments
from .labels import choose_labels, without_unlabelled
from .sampling import sample_rows
from .task_data import TaskData

_FAULTS_SHOWN = 5


def load_data(args: Arguments, config: SiftConfigBase) -> TaskData:
    """Faults are reported before any sampling, so that their row numbers are the file's."""
    options = args.data
    holds_out = options.validation_split or args.folds
    roles = {"train" if role == "validation" and holds_out else role for role in args.roles}
    expected = [*(config.text_columns or []), *(split_names(options.label_column_name) or [])]
    source = load_source(options, roles, options.streaming, expected, **args.model.hub_options)
    for role in roles - {role_of(name) for name in source.splits}:
        hint = TABLE_ARGUMENTS[role] if options.tables else f"--{role}_file"
        if role == "validation":
            hint += " or validation_split" if options.tables else " or --validation_split"
        raise InputError(f"{options.data_dir or options.dataset_id[0]} has no {role} split: give {hint}")
    if "train" in roles and "train" not in source.splits:
        raise InputError(f"{options.dataset_id[0]} has no split named train, only {list(source.splits)}")
    label_column = choose_label_column(source, options.label_column_name)
    text_columns = with_text_columns(source, options, config.text_columns, label_column)
    if len(text_columns) == 1 and config.has_matcher:
        raise InputError(
            f"{next(iter(source.origins.values()))}: matching compares the graphs of two texts, and only the column "
            f"{text_columns[0]!r} was taken. Name two with --text_column_names, or train single texts without matching"
        )
    if len(text_columns) == 1 and args.model.pair_attention is False:
        raise InputError("--pair_attention false changes nothing for single texts")
    limits = {
        "train": options.max_train_samples,
        "validation": options.max_eval_samples,
        "test": options.max_predict_samples,
    }
    splits = {name: rename_like(split, [label_column]) for name, split in source.splits.items()}
    stream = _as_stream(splits["train"], limits["train"]) if options.streaming and "train" in splits else None
    if stream is not None:
        limits["train"] = min(limits["train"] or STREAM_SAMPLE_ROWS, STREAM_SAMPLE_ROWS)
    first = next(iter(splits))
    with at(source.origins[first]):
        labels = choose_labels(args, config, splits[first], label_column)
    rows = {name: _first_rows(split, limits[str(role_of(name))]) for name, split in splits.items()}
    data = TaskData(rows, source.origins, text_columns, label_column, labels, stream)
    for name in data.splits:
        if role_of(name) == "test" and label_column in data.splits[name].column_names:
            data.splits[name] = data.splits[name].remove_columns(label_column)
        check_graphs = name in data.needing_graphs(config) and options.parser is None
        _check_rows(data, name, check_graphs, options.skip_unlabelled)
        if options.skip_unlabelled and role_of(name) != "test":
            data.splits[name] = without_unlabelled(data.splits[name], data.origins[name], label_column, labels)
    if options.skip_unlabelled and stream is not None:
        data.stream = without_unlabelled(stream, data.origins["train"], label_column, labels)
    sample_rows(data, args)
    return data


def _as_stream(split: Split, limit: int | None) -> IterableDataset:
    stream = split.to_iterable_dataset() if isinstance(split, Dataset) else split
    return stream.take(limit) if limit else stream


def _first_rows(split: Split, limit: int | None) -> Dataset:
    if isinstance(split, IterableDataset):
        return Dataset.from_list(list(islice(split, limit)), features=split.features)
    return split.select(range(limit)) if limit and limit < len(split) else split


def _check_rows(data: TaskData, name: str, check_graphs: bool, skips_unlabelled: bool) -> None:
    if len(data.splits[name]) == 0:
        raise InputError(f"{data.origins[name]} has no rows")
    split = data.splits[name]
    labels = read_labels(split, data.label_column) if data.label_column in split.column_names else []
    unlabelled = {row for row, label in enumerate(labels, start=1) if data.labels.is_unlabelled(label)}
    faults = sorted(_find_faults(data, split, check_graphs))
    if skips_unlabelled:
        faults = [fault for fault in faults if fault[0] not in unlabelled]
    if faults:
        lines = [
            f"{data.origins[name]}, row {row}, column {column!r}: {cause}"
            for row, column, cause in faults[:_FAULTS_SHOWN]
        ]
        if len(faults) > _FAULTS_SHOWN:
            lines.append(f"…and {len(faults) - _FAULTS_SHOWN:,} more")
        if unlabelled and not skips_unlabelled:
            lines.append(f"--skip_unlabelled leaves out the unlabelled rows, {len(unlabelled):,} of {len(split):,}.")
        raise InputError("\n".join(lines))


def _find_faults(data: TaskData, split: Dataset, check_graphs: bool) -> Iterator[tuple[int, str, str]]:
    checks: list[tuple[str, Any, Any]] = []  # a column, its check, and the check's arguments for each row
    for column in data.text_columns:
        checks.append((column, check_text, zip(read_column(split, column))))
        if check_graphs and graph_column(column) in split.column_names:
            texts = (text if isinstance(text, str) else "" for text in read_column(split, column))
            checks.append(
                (graph_column(column), check_graph, zip(read_column(split, graph_column(column)), texts, strict=True))
            )
    if data.label_column in split.column_names:
        checks.append((data.label_column, data.labels.encode, zip(read_labels(split, data.label_column))))
    for column, check, rows in checks:
        for row, values in enumerate(rows, start=1):
            try:
                check(*values)
            except InputError as error:
                yield row, column, str(error)
