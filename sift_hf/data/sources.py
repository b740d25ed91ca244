"""Load the rows that the flags name: a GLUE task, a Hub dataset or files."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets
from datasets import Dataset
from datasets.fingerprint import Hasher

from ..modeling.checkpoint_swap import finish_swap
from ..modeling.errors import InputError, at, first_line
from ..options import as_list, option, settle
from ..preprocessing.columns.access import Split, column_names, find_column, match_column, name_key, split_names
from ..preprocessing.output import private_folder
from ..preprocessing.tables.header import Hints
from ..preprocessing.tables.nested import with_columns, with_fields
from ..preprocessing.tables.reading import read_table_as_written
from .glue import HUB_DATASET, TASKS, GlueTask, find_split_file, read_glue_file, to_hub_layout
from .text_columns import choose_text_columns, expected_columns, rename_like, report_guess

logger = logging.getLogger(__name__)


ROLES = ("train", "validation", "test")
TABLE_ARGUMENTS = {"train": "train_dataset", "validation": "eval_dataset", "test": "test_dataset"}
ENCODING_HELP = "Of the table files, such as cp1251. Default: detected."
COLUMN_NAMES_HELP = "For CSV, TSV and xlsx files without a header: a,b,c."


@dataclass(frozen=True)
class SourceArguments:
    task_name: str | None = option(None, f"A GLUE task: {', '.join(TASKS)}.")
    data_dir: str | None = option(None, "The task's folder of original GLUE TSV files, instead of the Hub.")
    dataset_name: str | None = option(None, "A dataset on the Hub, or a folder from `sift-hf parse`.")
    dataset_config_name: str | None = option(None, "That dataset's configuration.")
    train_file: str | None = option(None, "A CSV, TSV, JSON, JSON Lines, Parquet, xlsx or fastText file.")
    validation_file: str | None = option(None, "As --train_file.")
    test_file: str | None = option(None, "As --train_file. It needs no labels.")
    text_column_names: list[str] | None = option(
        None, "One column, or two for pairs: a,b. Nested fields have dotted names. Default: guessed from the names."
    )
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)
    parser: list[str] | None = option(
        None,
        "dm[:VERSION] (the default), a trained parser's folder or Hub id, amrlib[:DIR], spacy:NAME, or graph files. "
        "Graph columns already in the data are used unless this is given.",
    )
    tables: dict[str, Split] = field(default_factory=dict, init=False)  # by role, from the `TABLE_ARGUMENTS`

    def __post_init__(self) -> None:
        settle(self, task_name=self.task_name and name_key(self.task_name))
        settle(self, text_column_names=split_names(self.text_column_names), parser=as_list(self.parser))
        if self.task_name is not None:
            if self.task_name not in TASKS:
                raise InputError(f"there is no GLUE task {self.task_name!r}; choose from {', '.join(TASKS)}")
            if self.text_column_names:
                raise InputError("a GLUE task has its own columns: leave out --text_column_names or --task_name")
        if self.data_dir and (self.task_name is None or self.dataset_name):
            raise InputError("--data_dir goes with --task_name, and without --dataset_name")
        if self.dataset_config_name and not self.dataset_name:
            raise InputError("--dataset_config_name goes with --dataset_name")
        if (self.encoding or self.column_names) and not (self.files or self.data_dir):
            raise InputError("--encoding and --column_names are for table files, such as --train_file")

    def check_source(self) -> None:
        """Once `tables` is filled."""
        if not (self.task_name or self.dataset_name or self.files or self.tables):
            raise InputError("name the data: --task_name, --dataset_name or --train_file")
        for role in self.tables.keys() & self.files.keys():
            raise InputError(f"give {TABLE_ARGUMENTS[role]} or {role}_file, not both")

    @property
    def task(self) -> GlueTask | None:
        return TASKS[self.task_name] if self.task_name else None

    @property
    def files(self) -> dict[str, Path]:
        named = zip(ROLES, (self.train_file, self.validation_file, self.test_file), strict=True)
        return {role: Path(file) for role, file in named if file}

    @property
    def dataset_id(self) -> tuple[str, str | None]:
        """The data's name and configuration, for a card."""
        if self.dataset_name:
            return self.dataset_name, self.dataset_config_name
        given = {**dict.fromkeys(self.tables, "a table given in Python"), **self.files}
        if self.task_name and (not given or (self.data_dir and "train" not in given)):
            return HUB_DATASET, self.task_name
        return next(str(given[role]) for role in ROLES if role in given), None


@dataclass
class LoadedSplits:
    splits: dict[str, Split]
    origins: dict[str, str]  # each split's file or dataset, for messages


def role_of(split_name: str) -> str | None:
    """ "validation" for "validation_matched" or "dev"."""
    start = split_name.partition("_")[0]
    return "validation" if start in ("dev", "valid", "val") else start if start in ROLES else None


def load_source(
    args: SourceArguments,
    roles: Collection[str | None],
    streaming: bool = False,
    expected: Sequence[str] = (),
    **hub_options: Any,
) -> LoadedSplits:
    """Those splits with the given roles that exist. A file or a table replaces the splits of its role.

    `expected` are columns that the caller will look for, beside the texts'.
    """
    hints = Hints.checked(args.encoding, args.column_names, expected_columns(args.text_column_names, expected))
    task, files = args.task, {role: path for role, path in args.files.items() if role in roles}
    tables = {role: table for role, table in args.tables.items() if role in roles}
    wanted = set(roles) - set(files) - set(tables)
    source = LoadedSplits({}, {})
    if task and task.name == "MNLI":  # the file's name decides between MNLI-m.tsv and MNLI-mm.tsv
        files = {
            f"{role}_mismatched" if role != "train" and "mismatched" in path.name else role: path
            for role, path in files.items()
        }
    if task and args.data_dir:
        if not Path(args.data_dir).is_dir():
            raise InputError(f"--data_dir {args.data_dir} is not a folder")
        found = {
            name: find_split_file(task, Path(args.data_dir), name)
            for name in task.split_files
            if role_of(name) in wanted
        }
        files |= {name: path for name, path in found.items() if path}
    elif wanted and (args.dataset_name or (task and not args.files and not args.tables)):
        name, configuration = args.dataset_id
        loaded = _load_dataset(name, configuration, streaming=streaming, **hub_options)
        source.splits = {str(split): rows for split, rows in loaded.items() if role_of(split) in wanted}
        source.origins = {split: f"{name} ({split})" for split in source.splits}
    for name, path in files.items():
        source.splits[name] = read_glue_file(task, path, hints) if task else read_table_as_written(path, hints)
        source.origins[name] = str(path)
    source.splits |= tables
    source.origins |= {role: TABLE_ARGUMENTS[role] for role in tables}
    for name, split in source.splits.items():
        with at(source.origins[name]):
            if task:
                source.splits[name] = to_hub_layout(task, split)
            elif name in files or name in tables or any("." in column for column in hints.expected or []):
                source.splits[name] = with_fields(split)  # a Hub dataset may be too large to do this unasked
    order = sorted(source.splits, key=lambda name: [*ROLES, None].index(role_of(name)))
    return LoadedSplits({name: source.splits[name] for name in order}, source.origins)


def _load_dataset(name: str, configuration: str | None, **options: Any) -> Any:
    if Path(name).is_file():
        raise InputError(f"--dataset_name {name} is a file: give it as --train_file")
    if Path(name).is_dir():
        finish_swap(Path(name))
        # `datasets` would serve a folder from the cache of another with the same name and card.
        files = sorted(file for file in Path(name).resolve().rglob("*") if file.is_file())
        state = Hasher.hash([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
        cache = Path(options.get("cache_dir") or datasets.config.HF_DATASETS_CACHE, "sift_hf")
        options["cache_dir"] = str(private_folder(cache) / state)
    try:
        return datasets.load_dataset(name, configuration, **options)
    except Exception as error:  # the Hub's, the HTTP client's and Arrow's errors share no class
        raise InputError(f"cannot load the dataset {name}: {first_line(error)}") from error


def with_text_columns(
    source: LoadedSplits,
    args: SourceArguments,
    trained_on: Sequence[str] | None = None,
    label_column: str | None = None,
) -> list[str]:
    """Choose the text columns by the first split, and give them those names in every split."""
    first = next(iter(source.splits))
    with at(source.origins[first]):
        asked = list(args.task.texts) if args.task else args.text_column_names
        names = choose_text_columns(source.splits[first], asked, trained_on, label_column)
    if not asked:
        report_guess(source.splits[first], source.origins[first], names, trained_on)
    for name, split in source.splits.items():
        with at(source.origins[name]):
            source.splits[name] = rename_like(split, names)
            for column in names:
                find_column(column_names(source.splits[name]), column)
    return names


def read_text_table(
    path: Path,
    text_column_names: Sequence[str] | None,
    encoding: str | None,
    column_names: Sequence[str] | None,
    trained_on: Sequence[str] | None = None,
    usual: Sequence[Sequence[str]] = (),
    **needs: Any,
) -> tuple[Dataset, list[str]]:
    """The rows, and their text columns. The three arguments after `path` are the flags of those names.

    `usual` are the columns that a job looks for first. A text that is a nested field is added to the table.
    `needs` are further `Hints`.
    """
    asked = split_names(text_column_names)
    hints = Hints.checked(encoding, column_names, expected_columns(asked, trained_on, *usual))
    table = read_table_as_written(path, hints._replace(**needs), cache=False)
    with at(path):
        nested = with_fields(table)
        found = (names for names in usual if all(match_column(nested.column_names, name) for name in names))
        trained_on = next(found, trained_on)
        text_columns = choose_text_columns(nested, asked, trained_on)
    table = with_columns(table, {name: nested[name][:] for name in text_columns if name not in table.column_names})
    if not asked:
        report_guess(table, path, text_columns, trained_on)
    logger.info("%s: %d rows, with the texts in %s.", path, len(table), " and ".join(map(repr, text_columns)))
    return table, text_columns
