"""`sift-hf parse`: add graph columns to a dataset, and save or push it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import torch
from accelerate import PartialState
from datasets import Dataset, Features
from huggingface_hub import DatasetCard

from ..data.sources import ROLES, SourceArguments, load_source, with_text_columns
from ..hub.cards import dataset_card
from ..hub.pushing import Repository, require_token
from ..modeling.checkpoint_files import CARD, is_our_card
from ..modeling.checkpoint_swap import finish_swap, swapping
from ..modeling.errors import InputError
from ..modeling.prediction import PRECISION_HELP, PRECISIONS
from ..options import option
from ..parsers.loading import describe_parser, load_parser
from ..parsers.parse_splits import parse_splits
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.graphs import count_empty_graphs
from ..preprocessing.formats.graph_files import WRITERS, write_graphs
from ..preprocessing.output import names_in, refuse_existing, refuse_losses, written_whole
from ..preprocessing.tables.writing import write_table
from ..training.arguments import LONGEST_WAIT_SECONDS
from ..training.flags import parse_flags

logger = logging.getLogger(__name__)

_FORMATS = ("parquet", "jsonl")
_FILE_SUFFIXES = (".parquet", ".jsonl", *WRITERS)


@dataclass(frozen=True)
class ParseArguments(SourceArguments):
    output: str | None = option(
        None,
        f"A new folder. For one split, a .parquet or .jsonl file, or the graphs alone as {', '.join(WRITERS)}.",
    )
    format: str = option("parquet", "Of the files in a folder or on the Hub.", choices=_FORMATS)
    precision: str = option("float32", f"Of the parser, on a CPU. {PRECISION_HELP}", choices=PRECISIONS)
    overwrite: bool = option(False, "Replace the files that --output already holds.")
    push_to_hub: str | None = option(None, "Push to this dataset repository, such as you/mrpc-dm.")
    private: bool | None = option(None, "Make a new repository private.")
    hub_token: str | None = option(None, "Default: the token of `hf auth login`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_source()
        if not self.output and not self.push_to_hub:
            raise InputError("say where the result goes: --output, --push_to_hub or both")
        if self.push_to_hub:
            require_token(self.hub_token)
        path = Path(self.output or "")
        if (
            self.output
            and not self.output_file
            and (path.is_file() or path.suffix in (".csv", ".tsv", ".json", ".xlsx", ".gz"))
        ):
            raise InputError(f"--output {path}: graphs are saved in a folder, or as {', '.join(_FILE_SUFFIXES)}")
        finish_swap(path)
        if self.output and (not path.is_dir() or names_in(path)):
            refuse_existing(path, self.overwrite)
        splits = [path / f"{role}.{self.format}" for role in ROLES] if self.output else []
        refuse_losses([self.output_file] if self.output_file else splits, [*self.files.values(), *(self.parser or ())])
        if self.output and self.dataset_name and path.resolve() == Path(self.dataset_name).resolve():
            raise InputError(f"{path} is an input too, which would be lost. Choose another name.")

    @property
    def output_file(self) -> Path | None:
        return Path(self.output) if self.output and Path(self.output).suffix.lower() in _FILE_SUFFIXES else None


def main(argv: Sequence[str]) -> None:
    if argv and not argv[0].startswith("-"):
        argv = ["--train_file", *argv]
    [args] = parse_flags([ParseArguments], argv, "sift-hf parse [FILE]")
    state = PartialState(cpu=not torch.accelerator.is_available(), timeout=timedelta(seconds=LONGEST_WAIT_SECONDS))
    source = load_source(args, [*ROLES, None], token=args.hub_token)
    if not source.splits:
        raise InputError(f"{args.data_dir} holds none of the task's files")
    if args.output_file and len(source.splits) > 1:
        raise InputError(f"the splits {list(source.splits)} need a folder as --output, not one file")
    text_columns = with_text_columns(source, args)
    splits = _with_same_columns(source.splits, source.origins)
    parser = load_parser(args.parser or "dm", token=args.hub_token, precision=args.precision)
    repository = None
    if args.push_to_hub and state.is_main_process:  # now, so that a refused token costs no parsing
        repository = Repository(args.push_to_hub, args.hub_token, args.private, kind="dataset")
    splits = parse_splits(splits, source.origins, parser, text_columns, state)
    if not state.is_main_process:
        return
    for name, split in splits.items():
        empty = sum(count_empty_graphs(split, column) for column in text_columns)
        logger.info("%s: %d rows, %d empty graphs", name, len(split), empty)
    files = {name: f"{name}.{args.format}" for name in splits}
    title = repository.name if repository else str(args.output)
    card = dataset_card(title, splits, files, text_columns, args.dataset_id, describe_parser(args.parser), parser)
    with TemporaryDirectory() as scratch:
        folder = Path(args.output if args.output and not args.output_file else scratch)
        if args.output_file and args.output_file.suffix.lower() in WRITERS:
            [rows] = splits.values()
            graphs = ((row[column], row[graph_column(column)]) for row in rows for column in text_columns)
            write_graphs(args.output_file, graphs, overwrite=args.overwrite)
        elif args.output_file:
            _save(next(iter(splits.values())), args.output_file)
        if repository or not args.output_file:
            with swapping(folder, lambda _: [*sorted({*files.values(), *_old_splits(folder)}), CARD]) as new:
                for name, split in splits.items():
                    _save(split, new / files[name])
                card.save(new / CARD)  # it leaves last and comes first, so the folder never loads with a split missing
        if repository:
            note = f"The result is whole in {args.output}." if args.output else "The graphs are cached."
            repository.push({name: folder / name for name in (CARD, *files.values())}, note)


def _old_splits(folder: Path) -> list[str]:
    """The files that an earlier `parse` wrote there."""
    configs = DatasetCard.load(folder / CARD).data.get("configs", []) if is_our_card(folder / CARD) else []
    return [file["path"] for config in configs for file in config["data_files"]]


def _with_same_columns(splits: dict[str, Dataset], origins: dict[str, str]) -> dict[str, Dataset]:
    """The splits of a dataset must agree in their columns; a test file often lacks the label."""
    features = Features()
    for split in splits.values():
        features.update({name: feature for name, feature in split.features.items() if name not in features})
    aligned = {}
    for name, split in splits.items():
        for column in features.keys() - split.features.keys():
            split = split.add_column(column, pa.nulls(len(split)))
        try:
            split = split.select_columns(list(features))
            aligned[name] = split if split.features == features else split.cast(features)
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(
                f"{origins[name]}: its columns' types differ from those of the other splits ({error})"
            ) from error
    return aligned


def _save(split: Dataset, path: Path) -> None:
    if path.suffix.lower() == ".jsonl":
        write_table(path, split.column_names, (list(row.values()) for row in split))
    else:
        with written_whole(path) as scratch:
            split.to_parquet(scratch)
