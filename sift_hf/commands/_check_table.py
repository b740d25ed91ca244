"""`sift-hf check --file`."""

import ast
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from ..data.shards import Shards, source_identity
from ..data.sources import read_text_table
from ..inference.loading import device_of_process
from ..inference.pair_scorer import load_scorer
from ..modeling.errors import InputError, at, excerpt
from ..preprocessing.documents.document import check_size
from ..preprocessing.documents.reading import as_document
from ..preprocessing.mapped_files import release_pages
from ..tasks.check.check import Check, read_source
from ..tasks.check.scoring import Scorer
from ._tables import put_beside

logger = logging.getLogger(__name__)

_USUAL_COLUMNS = [
    (source, summary)
    for source in ("source", "document", "article", "context", "contexts", "passages", "retrieved_contexts")
    for summary in ("summary", "answer", "response", "claim")
]
_SHARD_ROWS = 32


def check_table(args: Any, labels: Sequence[str]) -> bool:
    """Whether every row is supported. A row that cannot be checked fails the run, once the others are written."""
    table, columns = read_text_table(
        args.file, args.text_column_names, args.encoding, args.column_names, usual=_USUAL_COLUMNS
    )
    if len(columns) != 2:
        raise InputError(
            f"{args.file}: name the source's column and the summary's, as in --text_column_names source,summary"
        )
    identity = ["check", table._fingerprint, columns, source_identity(args.model), args.precision]
    with Shards(args.output, identity) as shards:
        scorer = Scorer(load_scorer(args.model, device=device_of_process(args.device), precision=args.precision))

        def compute(rows: range) -> list[dict[str, Any]]:
            batch = table[rows.start : rows.stop]
            release_pages(table)
            results = [_prepare(cells, columns) for cells in zip(*(batch[name] for name in columns), strict=True)]
            scorer.score([claim for result in results if isinstance(result, Check) for claim in result.claims])
            return list(map(_record, results))

        read = shards.run("Checking", len(table), _SHARD_ROWS, compute)
        if not shards.is_main:
            return True

        def records() -> Iterator[dict[str, Any]]:
            return chain.from_iterable(read())

        errors = {row: record["error"] for row, record in enumerate(records(), start=1) if record["error"]}
        unsupported = sum(not record["supported"] for record in records()) - len(errors)
        put_beside(args.output, table, ["score", "supported", "sentences", *["error"] * bool(errors)], records())
        logger.info("%s of %s rows have a sentence that is not supported.", f"{unsupported:,}", f"{len(table):,}")
        if args.to_label:
            args.write_pairs((pair for record in records() for pair in record["pairs"]), labels)
    if errors:
        raise InputError(
            f"{args.file}, row {min(errors)}, {errors[min(errors)]}. {len(errors):,} of {len(table):,} rows failed, "
            "and the output gives each one's error"
        )
    return not unsupported


def _prepare(cells: Sequence[Any], columns: Sequence[str]) -> Check | InputError:
    source, summary = _as_passages(cells[0]), cells[1]
    try:
        for name, cell, texts in zip(columns, cells, (source, [summary]), strict=True):
            with at(f"column {name!r}"):
                if not all(text is None or isinstance(text, str) for text in texts):
                    raise InputError(f"expected a text, got {excerpt(cell)}")
                if not "".join(filter(None, texts)).strip():
                    raise InputError("the text is missing")
                check_size(sum(map(len, filter(None, texts))))
        return Check(read_source(filter(None, source)), as_document(summary))
    except InputError as error:
        return error


def _as_passages(cell: Any) -> list[Any]:
    """CSV files, and columns of both texts and lists, hold a list as JSON or as Python prints it."""
    if isinstance(cell, str) and cell.startswith("["):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                if isinstance(items := parse(cell), list) and all(isinstance(item, str | None) for item in items):
                    return items
    return cell if isinstance(cell, list) else [cell]


def _record(result: Check | InputError) -> dict[str, Any]:
    if isinstance(result, InputError):
        return {"score": None, "supported": False, "sentences": [], "pairs": [], "error": str(result)}
    verdict = {"score": result.score, "supported": result.supported, "sentences": result.sentences}
    return {**verdict, "pairs": result.judged_pairs, "error": None}
