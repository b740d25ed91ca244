"""`sift-hf check --file`."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from ..data.shards import Shards, source_identity
from ..data.sources import read_text_table
from ..inference.loading import device_of_process
from ..inference.pair_scorer import load_scorer
from ..modeling.errors import InputError
from ..preprocessing.mapped_files import release_pages
from ..tasks.check.check import Check
from ..tasks.check.rows import USUAL_COLUMNS, question_column, read_row
from ..tasks.check.scoring import Scorer
from ._tables import put_beside

logger = logging.getLogger(__name__)

_SHARD_ROWS = 32


def check_table(args: Any, labels: Sequence[str]) -> bool:
    """Whether every row is supported. A row that cannot be checked fails the run, once the others are written."""
    table, columns = read_text_table(
        args.file, args.text_column_names, args.encoding, args.column_names, usual=USUAL_COLUMNS
    )
    if len(columns) != 2:
        raise InputError(
            f"{args.file}: name the source's column and the summary's, as in --text_column_names source,summary"
        )
    if question := question_column(table.column_names, columns):
        columns.append(question)
        logger.info("The questions are in %r.", question)
    identity = ["check", table._fingerprint, columns, source_identity(args.model), args.precision]
    with Shards(args.output, identity) as shards:
        scorer = Scorer(load_scorer(args.model, device=device_of_process(args.device), precision=args.precision))

        def compute(rows: range) -> list[dict[str, Any]]:
            results = [_prepare(row, columns) for row in table.select_columns(columns).select(rows)]
            release_pages(table)
            scorer.score([one for result in results if isinstance(result, Check) for one in result.verdicts])
            return list(map(_record, results))

        read = shards.run("Checking", len(table), _SHARD_ROWS, compute)
        if not shards.is_main:
            return True

        def records() -> Iterator[dict[str, Any]]:
            return chain.from_iterable(read())

        errors = {row: record["error"] for row, record in enumerate(records(), start=1) if record["error"]}
        unsupported = sum(not record["supported"] for record in records()) - len(errors)
        put_beside(
            args.output, table, ["score", "supported", "makes_claim", "sentences", *["error"] * bool(errors)], records()
        )
        logger.info("%s of %s rows have a sentence that is not supported.", f"{unsupported:,}", f"{len(table):,}")
        if args.to_label:
            args.write_pairs((pair for record in records() for pair in record["pairs"]), labels)
    if errors:
        raise InputError(
            f"{args.file}, row {min(errors)}, {errors[min(errors)]}. {len(errors):,} of {len(table):,} rows failed, "
            "and the output gives each one's error"
        )
    return not unsupported


def _prepare(row: Mapping[str, Any], columns: Sequence[str]) -> Check | InputError:
    try:
        return Check(*read_row(row, columns))
    except InputError as error:
        return error


def _record(result: Check | InputError) -> dict[str, Any]:
    if isinstance(result, InputError):
        return {
            "score": None,
            "supported": False,
            "makes_claim": None,
            "sentences": [],
            "pairs": [],
            "error": str(result),
        }
    verdict = {name: getattr(result, name) for name in ("score", "supported", "makes_claim", "sentences")}
    return {**verdict, "pairs": result.judged_pairs, "error": None}
