"""`sift-hf duplicates`: find the questions, tickets or reports in a file that mean the same."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from datasets import Dataset

from ..data.shards import Shards, source_identity
from ..data.sources import COLUMN_NAMES_HELP, ENCODING_HELP, read_text_table
from ..inference.loading import device_of_process
from ..inference.pair_scorer import load_scorer
from ..inference.ready import SAME_QUESTION
from ..modeling.batching import batched
from ..modeling.errors import InputError, at
from ..modeling.prediction import PRECISION_HELP, PRECISIONS
from ..options import UsageError, option, parse_command, positional, switch
from ..preprocessing.columns.access import name_key
from ..preprocessing.tables.writing import OUTPUT_SUFFIXES
from ..tasks.duplicates.duplicates import MAX_TEXTS, NEIGHBOURS, THRESHOLD, Distinct, Duplicates, Group, Search
from ._arguments import LabellingArguments, refuse_one_pipe_twice
from ._tables import put_beside, put_table

logger = logging.getLogger(__name__)

_TITLED = [(title, body) for title in ("title", "subject", "summary") for body in ("body", "description", "text")]
_USUAL_COLUMNS = [*_TITLED, *((name,) for name in ("text", "question", "ticket", "query", "title"))]
_ROWS_AT_ONCE = 1000


@dataclass
class DuplicatesArguments(LabellingArguments):
    file: Path = positional("A table, or a .txt file with one text a line.")
    against: Path | None = option(None, "Known texts. Then each of the file's is looked for among these.")
    groups: bool = switch("Give the rows that have duplicates, each with its group, in place of pairs.")
    all: bool = switch("With --groups: give every row in its order, and mark one to keep in each group.")
    best: bool = switch("With --against: give every row in its order, with its best match or none.")
    json: bool = switch("Print what find_duplicates returns, whose positions count from 0.")
    threshold: float = option(THRESHOLD, f"A pair's score must be above it. Default: {THRESHOLD}.")
    neighbours: int = option(NEIGHBOURS, f"Each text is judged against so many at most. Default: {NEIGHBOURS}.")
    model: str = option(SAME_QUESTION, f"A model of your own. Default: {SAME_QUESTION}.")
    output: Path | None = option(None, f"A new {', '.join(OUTPUT_SUFFIXES)} file. Default: print as TSV.")
    text_column_names: list[str] | None = option(None, "The text's, or two to join, as title,body. Default: guessed.")
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)
    precision: str | None = option(None, f"{PRECISION_HELP} Default: float32.", choices=PRECISIONS)
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if self.output and self.output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise UsageError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        if self.all and not self.groups:
            raise UsageError("--all goes with --groups")
        if self.json and (self.output or self.all):
            raise UsageError("--json takes neither --output nor --all")
        self.search = Search(bool(self.against), self.groups, self.best, self.threshold, self.neighbours)
        refuse_one_pipe_twice([self.file, *filter(None, [self.against])])
        self.check_outputs(self.output, [self.file, self.against])


class _Texts(NamedTuple):
    table: Dataset
    distinct: Distinct


def main(argv: Sequence[str]) -> None:
    args = parse_command(DuplicatesArguments, argv, "sift-hf duplicates", __doc__)
    new, known = _read(args.file, args), _read(args.against, args) if args.against else None
    tables = [one.table._fingerprint for one in (new, known) if one]
    settings = [args.text_column_names, args.neighbours, args.threshold, args.precision]
    with Shards(args.output, ["duplicates", tables, source_identity(args.model), settings]) as shards:
        model = load_scorer(args.model, device=device_of_process(args.device), precision=args.precision)
        found = Duplicates(new.distinct, known.distinct if known else None, model, args.search, shards.run)
        if not shards.is_main:
            return
        if args.json:
            print(json.dumps(found.result, indent=2))
        elif args.groups:
            (_put_all if args.all else _put_groups)(args.output, new.table, found.groups)
        else:
            _put_pairs(args.output, new.table, (known or new).table, found.best_matches if args.best else found.pairs)
        if args.to_label:
            args.write_pairs(found.pairs_to_label(args.label_count), ("same", "changed"))
    if 2 * len(found.foreign_rows) > len(new.distinct.texts):
        raise InputError(f"{args.file}: most of its texts are not English, so only their exact copies are listed")


def _read(path: Path, args: DuplicatesArguments) -> _Texts:
    reading = args.text_column_names, args.encoding, args.column_names
    table, columns = read_text_table(
        path, *reading, usual=_USUAL_COLUMNS, max_rows=MAX_TEXTS, keeps_blank_rows=args.best or args.all
    )
    with at(path):
        if len(columns) > 1 and not args.text_column_names and tuple(map(name_key, columns)) not in _TITLED:
            raise InputError("its rows are pairs. Judge those with predict, or name one column in --text_column_names")
        cells = zip(*(table[name] for name in columns), strict=True)
        return _Texts(table, Distinct.of("\n".join(str(cell) for cell in row if cell is not None) for row in cells))


def _rows_at(table: Dataset, positions: Sequence[int | None]) -> Iterator[Sequence[Any]]:
    """Each with its number, counted from 1 as messages do. `None` gives empty cells."""
    for batch in batched(positions, _ROWS_AT_ONCE):
        rows = zip(batch, *table[[position or 0 for position in batch]].values(), strict=True)
        yield from ([None] * (1 + len(cells)) if at is None else [at + 1, *cells] for at, *cells in rows)


def _columns(table: Dataset, *ours: str) -> list[str]:
    while set(ours) & set(table.column_names):
        ours = tuple(f"new_{name}" for name in ours)
    return [*ours, *table.column_names]


def _put_pairs(output: Path | None, firsts: Dataset, seconds: Dataset, pairs: Sequence[Mapping[str, Any]]) -> None:
    sides = {"first": firsts, "second": seconds}
    columns = [f"{side}_{name}" for side, table in sides.items() for name in _columns(table, "row")]
    rows = zip(pairs, *(_rows_at(table, [pair[side] for pair in pairs]) for side, table in sides.items()), strict=True)
    put_table(output, ["score", *columns], ([pair["score"], *first, *second] for pair, first, second in rows))
    logger.info("Pairs of duplicates: %s.", f"{sum(pair['second'] is not None for pair in pairs):,}")


def _put_groups(output: Path | None, table: Dataset, groups: list[Group]) -> None:
    numbers = (number for number, group in enumerate(groups, start=1) for _ in group.rows)
    rows = zip(numbers, _rows_at(table, [row for group in groups for row in group.rows]), strict=True)
    put_table(output, _columns(table, "group", "row"), ([number, *row] for number, row in rows))
    logger.info("Groups of duplicates: %s.", f"{len(groups):,}")


def _put_all(output: Path | None, table: Dataset, groups: list[Group]) -> None:
    grouped = {
        row: {"group": number, "keep": row == group.leader}
        for number, group in enumerate(groups, start=1)
        for row in group.rows
    }
    records = (grouped.get(row, {"group": None, "keep": True}) for row in range(len(table)))
    put_beside(output, table, ["group", "keep"], records)
    logger.info("Rows to keep: %s of %s.", f"{len(table) - len(grouped) + len(groups):,}", f"{len(table):,}")
