"""`sift-hf check --file`."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from ..checking.check import Check, check_rows
from ..checking.scoring import Scorer
from ..data.text_tables import read_text_table
from ..jobs.shards import Shards, source_identity
from ..modeling.errors import InputError, at, excerpt
from ..prediction.chances import load_agreement
from ..preprocessing.columns.access import read_column
from ..preprocessing.documents.document import check_size
from ..preprocessing.mapped_files import release_pages
from ._tables import put_beside

logger = logging.getLogger(__name__)

_USUAL_COLUMNS = [
    (source, summary)
    for source in ("source", "document", "article", "context", "contexts", "passages", "retrieved_contexts")
    for summary in ("summary", "answer", "response", "claim")
]
_SHARD_ROWS = 32


def check_table(args: Any, labels: Sequence[str]) -> bool:
    """Whether every row is supported."""
    table, columns = read_text_table(
        args.file, args.text_column_names, args.encoding, args.column_names, usual=_USUAL_COLUMNS
    )
    with at(args.file):
        if len(columns) != 2:
            raise InputError("name the source's column and the summary's, as in --text_column_names source,summary")
        _check_cells(table, columns)
    identity = [
        *map(source_identity, (args.file, args.model)),
        columns,
        args.encoding,
        args.column_names,
        args.precision,
    ]
    shards = Shards(args.output, ["check", *identity])
    scorer = Scorer(load_agreement(args.model, device=shards.device(args.device), precision=args.precision))

    def compute(rows: range) -> list[dict[str, Any]]:
        batch = table[rows.start : rows.stop]
        release_pages(table)
        with at(args.file):
            return list(map(_record, check_rows(batch[columns[0]], batch[columns[1]], scorer, rows.start + 1)))

    read = shards.run("Checking", len(table), _SHARD_ROWS, compute)

    def records() -> Iterator[dict[str, Any]]:
        return chain.from_iterable(read())

    unsupported = sum(not record["supported"] for record in records())
    if shards.is_main:
        put_beside(args.output, table, ["score", "supported", "sentences"], records())
        logger.info("%s of %s rows have a sentence that is not supported.", f"{unsupported:,}", f"{len(table):,}")
        if args.to_label:
            args.write_pairs((pair for record in records() for pair in record["pairs"]), labels)
    shards.remove()
    return not unsupported


def _check_cells(table: Any, columns: Sequence[str]) -> None:
    """Before any work is done."""
    for name in columns:
        for number, cell in enumerate(read_column(table, name), start=1):
            passages = cell if isinstance(cell, list) and name == columns[0] else [cell]
            with at(f"row {number}, column {name!r}"):
                if not all(isinstance(one, str) for one in passages) or not "".join(passages).strip():
                    raise InputError(f"expected a text, got {excerpt(cell)}" if cell else "the text is missing")
                check_size(sum(map(len, passages)))


def _record(result: Check) -> dict[str, Any]:
    return {
        "score": result.score,
        "supported": result.supported,
        "sentences": result.sentences,
        "pairs": result.judged_pairs,
    }
