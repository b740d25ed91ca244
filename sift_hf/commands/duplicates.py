"""`sift-hf duplicates`: find the questions, tickets or reports in a file that mean the same."""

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
from ..inference.ready import SAME_MEANING
from ..modeling.batching import batched
from ..modeling.errors import InputError, at
from ..modeling.prediction import PRECISION_HELP, PRECISIONS
from ..options import UsageError, option, parse_command, positional, switch
from ..preprocessing.tables.writing import OUTPUT_SUFFIXES
from ..tasks.duplicates.duplicates import NEIGHBOURS, THRESHOLD, check_options, list_groups, report_unreadable
from ..tasks.duplicates.search import Distinct, judge_candidates, list_pairs
from ._arguments import LabellingArguments, refuse_one_pipe_twice
from ._tables import put_table

logger = logging.getLogger(__name__)

_USUAL_COLUMNS = [(name,) for name in ("text", "question", "ticket", "query", "title")]
_ROWS_AT_ONCE = 1000


@dataclass
class DuplicatesArguments(LabellingArguments):
    file: Path = positional("A table, or a .txt file with one text a line.")
    against: Path | None = option(None, "Known texts. Then each of the file's is looked for among these.")
    groups: bool = switch("Give the rows that have duplicates, each with its group, in place of pairs.")
    threshold: float = option(THRESHOLD, f"A pair's score must be above it. Default: {THRESHOLD}.")
    neighbours: int = option(NEIGHBOURS, f"Each text is judged against so many at most. Default: {NEIGHBOURS}.")
    model: str = option(SAME_MEANING, f"A model of your own. Default: {SAME_MEANING}.")
    output: Path | None = option(None, f"A new {', '.join(OUTPUT_SUFFIXES)} file. Default: print as TSV.")
    text_column_names: list[str] | None = option(None, "The text's, or two to join, as title,body. Default: guessed.")
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)
    precision: str | None = option(None, f"{PRECISION_HELP} Default: float32.", choices=PRECISIONS)
    device: str | None = option(None, "Default: an accelerator if there is one.")

    def __post_init__(self) -> None:
        if self.output and self.output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise UsageError(f"--output must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        check_options(bool(self.against), self.groups, self.threshold)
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
        unreadable = report_unreadable(model, new.distinct)
        texts, others = new.distinct.texts, known.distinct.texts if known else None
        judged = judge_candidates(texts, others, model, args.neighbours, args.threshold, shards.run)
        if not shards.is_main:
            return
        if args.groups:
            _put_groups(args.output, new.table, list_groups(new.distinct, judged, args.threshold))
        else:
            pairs = list_pairs(new.distinct, known.distinct if known else None, judged, args.threshold)
            _put_pairs(args.output, new.table, (known or new).table, pairs)
        if args.to_label:
            pairs_of_texts = ((texts[one], (others or texts)[other]) for one, other in judged.pairs)
            args.write_pairs(pairs_of_texts, ("same", "changed"))
    if 2 * unreadable > len(texts):
        raise InputError(f"{args.file}: most of its texts are not English, so only their exact copies are listed")


def _read(path: Path, args: DuplicatesArguments) -> _Texts:
    table, columns = read_text_table(
        path, args.text_column_names, args.encoding, args.column_names, usual=_USUAL_COLUMNS
    )
    with at(path):
        if len(columns) > 1 and not args.text_column_names:
            raise InputError("its rows are pairs. Judge those with predict, or name one column in --text_column_names")
        cells = zip(*(table[name] for name in columns), strict=True)
        return _Texts(table, Distinct.of(" ".join(str(cell) for cell in row if cell is not None) for row in cells))


def _rows_at(table: Dataset, positions: Sequence[int]) -> Iterator[Sequence[Any]]:
    """Each with its number, counted from 1 as messages do."""
    for batch in batched(positions, _ROWS_AT_ONCE):
        yield from zip((position + 1 for position in batch), *table[batch].values(), strict=True)


def _columns(table: Dataset, *ours: str) -> list[str]:
    while set(ours) & set(table.column_names):
        ours = tuple(f"new_{name}" for name in ours)
    return [*ours, *table.column_names]


def _put_pairs(output: Path | None, firsts: Dataset, seconds: Dataset, pairs: Sequence[Mapping[str, Any]]) -> None:
    sides = {"first": firsts, "second": seconds}
    columns = [f"{side}_{name}" for side, table in sides.items() for name in _columns(table, "row")]
    rows = zip(pairs, *(_rows_at(table, [pair[side] for pair in pairs]) for side, table in sides.items()), strict=True)
    put_table(output, ["score", *columns], ([pair["score"], *first, *second] for pair, first, second in rows))
    logger.info("Pairs of duplicates: %s.", f"{len(pairs):,}")


def _put_groups(output: Path | None, table: Dataset, groups: list[list[int]]) -> None:
    numbers = (number for number, rows in enumerate(groups, start=1) for _ in rows)
    rows = zip(numbers, _rows_at(table, [row for rows in groups for row in rows]), strict=True)
    put_table(output, _columns(table, "group", "row"), ([number, *row] for number, row in rows))
    logger.info("Groups of duplicates: %s.", f"{len(groups):,}")
