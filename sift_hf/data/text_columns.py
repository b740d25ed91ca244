"""Decide which of a table's columns hold the texts, and say so where it is a guess."""

import logging
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from ..modeling.errors import InputError, excerpt
from ..preprocessing.columns.access import (
    Split,
    column_names,
    find_column,
    graph_column,
    listed,
    match_column,
    name_key,
)
from ..preprocessing.tables.header import NO_HEADER, are_names
from ..preprocessing.tables.nested import parent_column

logger = logging.getLogger(__name__)

_USUAL_TEXT_COLUMNS = (
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("text", "text_pair"),
    ("text1", "text2"),
    ("text_a", "text_b"),
    ("sentence",),
    ("text",),
)
_USUAL_NAMES = tuple(dict.fromkeys(chain(*_USUAL_TEXT_COLUMNS)))
_NOT_TEXT = {"label", "labels", "id", "idx", "index", "column1"}
_TEXT_COLUMN_NAMES = set(
    "review comment message tweet post body content description title question query input".split()
)
_SAMPLE_ROWS, _LEAST_WORDS = 20, 3


def expected_columns(*names: Sequence[str] | None) -> list[str]:
    """For `Hints`: the names that show a row to be a header."""
    return [*_USUAL_NAMES, "label", "labels", *chain(*filter(None, names))]


def choose_text_columns(
    split: Split, names: Sequence[str] | None, trained_on: Sequence[str] | None, label_column: str | None = None
) -> list[str]:
    """The columns asked for, or else: the model's own, those with graphs, the usual names, the only candidate."""
    columns = column_names(split)
    if not names and trained_on and all(match_column(columns, name) for name in trained_on):
        names = trained_on
    if names:
        if len(names) > 2:
            raise InputError(f"an example is one text or two, not {len(names)}: {list(names)}")
        return [find_column(columns, name) for name in names]
    graphs = set(columns) & set(map(graph_column, columns))
    with_graphs = [column for column in columns if graph_column(column) in graphs]
    rows = list(islice(split, _SAMPLE_ROWS))
    usual = _usual_columns(columns, rows)
    if 1 <= len(with_graphs) <= 2:
        return usual if set(usual) == set(with_graphs) else with_graphs
    others = [
        column
        for column in columns
        if name_key(column) not in _NOT_TEXT and column != label_column and not parent_column(column, columns)
    ]
    if usual:
        rivals = [name for name in others if name not in usual and name_key(name) in map(name_key, _USUAL_NAMES)]
        if len(usual) == 1 and rivals and _holds_strings(rivals[0], rows):
            raise InputError(
                f"the text may be {usual[0]!r} alone, or its pair with {rivals[0]!r}: choose with --text_column_names, "
                f"as in {usual[0]},{rivals[0]}"
            )
        return usual
    advice = header_advice(split)
    if len(others) != 1 or (advice and others == columns) or any(parent_column(name, others) for name in columns):
        raise InputError(
            f"cannot tell which of the columns {listed(columns)} hold the texts: give --text_column_names{advice}"
        )
    return others


def _usual_columns(columns: list[str], rows: list[dict[str, Any]]) -> list[str]:
    """Those with the usual names, also as the fields of one object: `data.text`, `Input.text`."""
    found = {}
    for prefix in dict.fromkeys(["", *(name.partition(".")[0] + "." for name in columns if "." in name)]):
        for group in _USUAL_TEXT_COLUMNS:
            names = [column for name in group if (column := match_column(columns, prefix + name))]
            if len(names) == len(group) and (not prefix or all(_holds_strings(name, rows) for name in names)):
                found[prefix] = names
                break
    return found.get("") or (next(iter(found.values())) if len(found) == 1 else [])


def _holds_strings(column: str, rows: list[dict[str, Any]]) -> bool:
    return any(isinstance(row[column], str) for row in rows)


def header_advice(split: Split) -> str:
    """For an error about a column: a sentence, if the columns' names read like the cells under them."""
    columns, rows = column_names(split), list(islice(split, _SAMPLE_ROWS))
    recurs = any(row[column] == column for row in rows for column in columns)
    is_prose = any(len(column.split()) >= _LEAST_WORDS or column[-1:] == "?" for column in columns)
    is_lone_example = len(columns) == 1 and _is_like_a_cell(columns[0], rows)
    return f". {NO_HEADER}" if recurs or is_prose or is_lone_example or not are_names(columns) else ""


def _is_like_a_cell(name: str, rows: list[dict[str, Any]]) -> bool:
    """As "Great" is above "Awful", and "review" is not."""
    cells = [cell for row in rows if isinstance(cell := row[name], str)]
    return name_key(name).removesuffix("s") not in _TEXT_COLUMN_NAMES and any(
        len(cell.split()) <= len(name.split()) + 1 and cell[:1].isupper() == name[:1].isupper() for cell in cells
    )


def report_guess(split: Split, origin: object, taken: Sequence[str], trained_on: Sequence[str] | None) -> None:
    """Say what is doubtful about text columns that the user did not name."""
    if trained_on and list(map(name_key, taken)) == list(map(name_key, trained_on)):
        return
    if not set(map(name_key, taken)) <= set(map(name_key, _USUAL_NAMES)):
        names = " and ".join(map(repr, taken))
        logger.warning("%s: the texts are taken from %s; --text_column_names chooses others.", origin, names)
    rows = list(islice(split, _SAMPLE_ROWS))
    unused = [
        column
        for column in column_names(split)
        if column not in taken and name_key(column) not in _NOT_TEXT and _holds_text(column, rows)
    ]
    if unused:
        choice = ",".join([taken[0], unused[0]])
        advice = f"To use it, give --text_column_names {excerpt(choice)}"
        logger.warning(
            "%s: %s looks like text, and is not used. %s.", origin, " and ".join(map(repr, unused[:5])), advice
        )


def _holds_text(column: str, rows: list[dict[str, Any]]) -> bool:
    texts = [value for row in rows if isinstance(value := row[column], str)]
    wordy = sum(len(text.split()) >= _LEAST_WORDS and text[0] not in "([{" for text in texts)
    return bool(texts) and wordy >= len(rows) / 2


def rename_like(split: Split, names: Sequence[str]) -> Split:
    """Respell the columns, and their graph columns, that differ from `names` only in case or spacing."""
    columns = column_names(split)
    found = {match_column(columns, name): name for base in names for name in (base, graph_column(base))}
    renamed = {old: new for old, new in found.items() if old not in (None, new)}
    return split.rename_columns(renamed) if renamed else split
