"""The job's rows: loaded, checked and split."""

from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from datasets import Dataset, IterableDataset

from ...data.label_column import choose_label_column
from ...data.sources import TABLE_ARGUMENTS, LoadedSplits, load_source, role_of, with_text_columns
from ...data.text_columns import rename_like
from ...modeling.configuration_sift import SiftConfigBase
from ...modeling.errors import InputError, at
from ...modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from ...modeling.verifier_marks import VERIFIER_LABELS
from ...preprocessing.columns.access import STREAM_SAMPLE_ROWS, Split, column_names, find_column, split_names
from ...preprocessing.columns.inputs import Fault, RowCheck
from ...preprocessing.columns.label_cells import as_list, label_key
from ...preprocessing.columns.labels import LabelSet, name_classes, read_labels
from ...tasks.check.rows import USUAL_COLUMNS
from .answers import TEXT_COLUMNS, as_sentences
from .arguments import Arguments
from .labels import HOW_TO_MAP, choose_labels, with_class_names, without_unlabelled
from .splitting import Splitter, subsample
from .task_data import TaskData, report_overlap

_FAULTS_SHOWN = 5


def load_data(args: Arguments, config: SiftConfigBase) -> TaskData:
    """Faults are reported before any sampling, so that their row numbers are the file's."""
    data = _read(args, config)
    for name in data.splits:
        reads_own_graphs = name in data.needing_graphs(config) and args.source.parser is None and data.has_graphs(name)
        _check_rows(data, name, reads_own_graphs, args.labels.skip_unlabelled)
    if args.labels.skip_unlabelled:
        data = _without_unlabelled(data)
    return _split(data, args)


def _read(args: Arguments, config: SiftConfigBase) -> TaskData:
    source = _load_splits(args, config)
    if config.is_verifier:
        limits, labels = args.sampling.limits, LabelSet(SINGLE_LABEL, list(VERIFIER_LABELS))
        source.splits = {name: _first_rows(split, limits[str(role_of(name))]) for name, split in source.splits.items()}
        return TaskData(as_sentences(source, args), source.origins, TEXT_COLUMNS, "label", labels, "group")
    label_column = choose_label_column(source, args.labels.label_column_name)
    text_columns = with_text_columns(source, args.source, config.text_columns, label_column)
    if len(text_columns) == 1 and config.has_matcher and not config.is_judge:
        raise InputError(
            f"{next(iter(source.origins.values()))}: matching compares the graphs of two texts, and only the column "
            f"{text_columns[0]!r} was taken. Name two with --text_column_names, or train single texts without matching"
        )

    splits = {}
    for name, split in source.splits.items():
        split = rename_like(split, [label_column])
        if role_of(name) == "test" and label_column in column_names(split):
            split = split.remove_columns(label_column)
        elif role_of(name) != "test" and args.labels.class_names:
            with at(source.origins[name]):
                are_lists = (args.labels.problem_type or config.problem_type) == MULTI_LABEL
                split = with_class_names(split, label_column, args.labels.class_names, are_lists)
        splits[name] = split

    first, group_column = next(iter(splits)), args.sampling.group_column_name
    with at(source.origins[first]):
        trained, trains = LabelSet.of_config(config), args.training.do_train
        labels = choose_labels(args.labels, args.source.task, trained, splits[first], label_column, trains)
        group_column = group_column and find_column(column_names(splits[first]), group_column)

    limits, stream = args.sampling.limits, None
    if args.sampling.streaming and "train" in splits:
        stream = _as_stream(splits["train"], limits["train"])
        limits["train"] = min(limits["train"] or STREAM_SAMPLE_ROWS, STREAM_SAMPLE_ROWS)
    rows = {name: _first_rows(split, limits[str(role_of(name))]) for name, split in splits.items()}
    return TaskData(rows, source.origins, text_columns, label_column, labels, group_column, stream)


def _load_splits(args: Arguments, config: SiftConfigBase) -> LoadedSplits:
    given = args.source
    roles = {"train" if role == "validation" and args.holds_out else role for role in args.roles}
    expected = [*(config.text_columns or []), *(split_names(args.labels.label_column_name) or [])]
    expected += filter(None, [args.sampling.group_column_name])
    expected += ["spans", *chain(*USUAL_COLUMNS)] if config.is_verifier else []
    source = load_source(given, roles, args.sampling.streaming, expected, **args.model.hub_options)
    for role in roles - {role_of(name) for name in source.splits}:
        hint = TABLE_ARGUMENTS[role] if given.tables else f"--{role}_file"
        if role == "validation":
            hint += " or validation_split" if given.tables else " or --validation_split"
        raise InputError(f"{given.data_dir or given.dataset_id[0]} has no {role} split: give {hint}")
    if "train" in roles and "train" not in source.splits:
        raise InputError(f"{given.dataset_id[0]} has no split named train, only {list(source.splits)}")
    return source


def _as_stream(split: Split, limit: int | None) -> IterableDataset:
    stream = split.to_iterable_dataset() if isinstance(split, Dataset) else split
    return stream.take(limit) if limit else stream


def _first_rows(split: Split, limit: int | None) -> Dataset:
    if isinstance(split, IterableDataset):
        return Dataset.from_list(list(islice(split, limit)), features=split.features)
    return split.select(range(limit)) if limit and limit < len(split) else split


def _check_rows(data: TaskData, name: str, reads_own_graphs: bool, skips_unlabelled: bool) -> None:
    split, origin = data.splits[name].with_format(None), data.origins[name]
    if len(split) == 0:
        raise InputError(f"{origin} has no rows")
    label_column = data.label_column if data.label_column in split.column_names else None
    read_label = partial(_read_label, data.labels, split.features.get(label_column))
    check = RowCheck(data.text_columns, data.graph_columns if reads_own_graphs else [], label_column, read_label)
    faults: list[Fault] = []
    start = 0
    for batch in split.select_columns(list(set(check.columns))).iter(1000):
        rows = range(start, start + len(batch[data.text_columns[0]]))
        faults += check.faults(batch, rows)
        start = rows.stop
    if not faults:
        return

    labels = list(read_labels(split, label_column)) if label_column else []
    unlabelled = {row for row, label in enumerate(labels) if data.labels.is_unlabelled(label)}
    faults = [fault for fault in faults if not (skips_unlabelled and fault.row in unlabelled)]
    lines = [f"{origin}, {fault}" for fault in faults[:_FAULTS_SHOWN]]
    if len(faults) > _FAULTS_SHOWN:
        lines.append(f"…and {len(faults) - _FAULTS_SHOWN:,} more")
    if unlabelled and not skips_unlabelled:
        lines.append(f"--skip_unlabelled leaves out the unlabelled rows, {len(unlabelled):,} of {len(split):,}.")
    unknown = [labels[fault.row] for fault in faults if fault.column == label_column]
    are_numbers = (label_key(item).isdecimal() for label in unknown for item in as_list(label) or [label])
    if data.labels.problem_type != REGRESSION and any(are_numbers):
        lines.append(f"{HOW_TO_MAP}.")
    if faults:
        raise InputError("\n".join(lines))


def _read_label(labels: LabelSet, feature: Any, value: Any) -> Any:
    return labels.encode(name_classes(value, feature))


def _without_unlabelled(data: TaskData) -> TaskData:
    def labelled(split: Any, name: str) -> Any:
        if split is None or role_of(name) == "test":
            return split
        return without_unlabelled(split, data.origins[name], data.label_column, data.labels)

    splits = {name: labelled(split, name) for name, split in data.splits.items()}
    return replace(data, splits=splits, stream=labelled(data.stream, "train"))


def _split(data: TaskData, args: Arguments) -> TaskData:
    if "train" not in data.splits:
        return data
    sampling, study = args.sampling, args.study
    seed = args.training.seed if args.training.data_seed is None else args.training.data_seed
    splitter = Splitter(data, args.conventions)
    if sampling.validation_split:
        split_seed = seed if study is None else study.split_seed
        data = splitter.hold_out(
            splitter.choose_share(sampling.validation_split, split_seed), sampling.max_eval_samples
        )
    elif study and study.folds and study.fold is not None:
        data = splitter.hold_out(splitter.assign_folds(study.folds, args.training.seed) == study.fold)
    elif study and study.folds:  # the study's own view, in which every row is scored
        origins = {**data.origins, "validation": data.origins["train"]}
        return replace(data, splits={**data.splits, "validation": data.splits["train"]}, origins=origins)
    if sampling.train_subsample:
        data = subsample(data, sampling.train_subsample, seed)
    if data.named("validation") and (args.conventions.splits_by_row or not args.holds_out):
        report_overlap(data)
    return replace(data, splits={name: split for name, split in data.splits.items() if role_of(name) in args.roles})
