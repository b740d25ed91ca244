"""Labelled answers as a verifier's rows: one for each sentence, with its evidence and its unsupported words."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from datasets import ClassLabel, Dataset, Features, List, Value
from tqdm.auto import tqdm

from ...data.sources import LoadedSplits
from ...inference.graphs import quick_embedder
from ...inference.pair_scorer import load_scorer
from ...inference.ready import GROUNDED
from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import Span
from ...modeling.verifier_marks import NO_CLAIM, SUPPORTED, UNSUPPORTED, VERIFIER_LABELS
from ...preprocessing.columns.access import find_column, listed, match_column
from ...preprocessing.columns.label_cells import label_key, says_no_label
from ...preprocessing.tables.writing import TO_LABEL_COLUMNS
from ...tasks.check.claims import Claim, read_claims
from ...tasks.check.rows import USUAL_COLUMNS, question_column, read_row
from ...tasks.check.source import Embed
from .arguments import Arguments

TEXT_COLUMNS = list(TO_LABEL_COLUMNS[:2])
_LABELS = {
    **dict.fromkeys([SUPPORTED, "1", "true", "yes", "faithful"], SUPPORTED),
    **dict.fromkeys([UNSUPPORTED, "0", "false", "no", "unfaithful"], UNSUPPORTED),
    NO_CLAIM: NO_CLAIM,
}
_FEATURES = Features(
    **dict.fromkeys([*TEXT_COLUMNS, "group"], Value("string")),
    label=ClassLabel(names=list(VERIFIER_LABELS)),
    spans=List(List(Value("int32"))),
)

Row = dict[str, Any]


def as_sentences(source: LoadedSplits, args: Arguments) -> dict[str, Dataset]:
    """A table with the columns of `--to_label` has a sentence in each row already."""
    splits = {}
    for name, split in source.splits.items():
        with at(source.origins[name]):
            rows = list(_read_split(split, args))
            if not rows:
                raise InputError("no row has a label")
            splits[name] = Dataset.from_list(rows, _FEATURES)
    return splits


def _read_split(split: Dataset, args: Arguments) -> Iterator[Row]:
    def find(asked: str | None, usual: str) -> str | None:
        return find_column(split.column_names, asked) if asked else match_column(split.column_names, usual)

    label, spans = find(args.labels.label_column_name, "label"), find(None, "spans")
    group = find(args.sampling.group_column_name, "group")
    usual = (names for names in (TEXT_COLUMNS, *USUAL_COLUMNS) if all(find(None, name) for name in names))
    names = args.source.text_column_names or next(usual, [])
    if len(names) != 2 or not (label or spans):
        raise InputError(
            f"a verifier needs a source, an answer, and a label or spans, and the columns are "
            f"{listed(split.column_names)}: name them with --text_column_names and --label_column_name"
        )
    columns = [find_column(split.column_names, name) for name in names]
    columns += filter(None, [question_column(split.column_names, columns)])
    for number, row in enumerate(tqdm(split, "Finding evidence", unit=" rows", delay=2, leave=False), start=1):
        with at(f"row {number}"):
            verdict, marked = _read_label(row.get(label)), _read_spans(row.get(spans), row[columns[1]])
            if verdict is None and marked is None:
                if not args.labels.skip_unlabelled:
                    raise InputError("it has neither a label nor spans. --skip_unlabelled leaves such rows out")
                continue
            if marked and verdict not in (None, UNSUPPORTED):
                raise InputError(f"it is labelled {verdict}, and has unsupported spans")
            verdict = verdict or (UNSUPPORTED if marked else SUPPORTED)
            if list(names) == TEXT_COLUMNS:
                found = [_row(row[columns[0]], row[columns[1]], verdict, marked or [])]
            else:
                found = list(sentence_rows(row, columns, verdict, marked or [], quick_embedder(), _least_supported))
        yield from ({**one, "group": str(row[group or columns[0]])} for one in found)


def _read_label(cell: Any) -> str | None:
    if says_no_label(cell):
        return None
    if label_key(cell) not in _LABELS:
        raise InputError(f"the label must be one of {', '.join(VERIFIER_LABELS)}, or 1 or 0, not {excerpt(cell)}")
    return _LABELS[label_key(cell)]


def _read_spans(cell: Any, answer: Any) -> list[Span] | None:
    """Pairs of offsets, or objects with a start and an end. A CSV file holds them as JSON."""
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        return None
    try:
        items = json.loads(cell) if isinstance(cell, str) else cell
        pairs = [(item["start"], item["end"]) if isinstance(item, dict) else item for item in items]
        spans = [(int(start), int(end)) for start, end in pairs]
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"spans must be a list of [start, end], not {excerpt(cell)}") from error
    if outside := [span for span in spans if not 0 <= span[0] < span[1] <= len(str(answer))]:
        raise InputError(
            f"the span {list(outside[0])} is no part of the answer, which has {len(str(answer))} characters"
        )
    return spans


def sentence_rows(
    row: Mapping[str, Any],
    columns: Sequence[str],
    label: str,
    spans: Sequence[Span],
    embed: Embed,
    choose_wrong: Callable[[list[Row]], Row],
) -> Iterator[Row]:
    """Of an unsupported answer without spans, only the sentence that `choose_wrong` takes to be the wrong one."""
    source, answer, question = read_row(row, columns)
    rows = []
    for claim in read_claims(answer, source, question):
        found = _spans_in(claim, spans)
        verdict = (UNSUPPORTED if found else SUPPORTED) if spans else label
        rows.append(
            _row(source.evidence_for(claim.text, claim.context, embed).text, claim.with_context, verdict, found)
        )
    yield from [choose_wrong(rows)] if label == UNSUPPORTED and not spans and len(rows) > 1 else rows


def _row(evidence: str, claim: str, label: str, spans: Sequence[Span]) -> Row:
    """`spans` is `None` where it is not known which words are wrong."""
    known = [list(span) for span in spans] if spans or label != UNSUPPORTED else None
    return dict(zip(TO_LABEL_COLUMNS, (evidence, claim, label), strict=True), spans=known)


def _spans_in(claim: Claim, spans: Sequence[Span]) -> list[Span]:
    """From the answer's offsets to those of `claim.with_context`."""
    shift, found = len(claim.with_context) - len(claim.text), []
    for start, end in spans:
        inside = [at for at, origin in enumerate(claim.cleaned.starts) if start <= origin < end]
        if any(claim.text[at].isalnum() for at in inside):
            found.append((shift + inside[0], shift + inside[-1] + 1))
    return found


def _least_supported(rows: list[Row]) -> Row:
    scores = [
        score for score, _ in load_scorer(GROUNDED).predict(*([row[name] for row in rows] for name in TEXT_COLUMNS))
    ]
    return rows[scores.index(min(scores))]
