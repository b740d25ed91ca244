"""Decide which of a table's columns hold the texts."""

from collections.abc import Sequence

from ..modeling.errors import InputError
from ..preprocessing.columns.access import Split, column_names, find_column, graph_column, match_column, name_key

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
_NOT_TEXT = {"label", "labels", "id", "idx", "index", "column1"}


def split_names(names: str | Sequence[str] | None) -> list[str] | None:
    """Column names given as a list, between commas, or both."""
    if names is None:
        return None
    return [name.strip() for item in ([names] if isinstance(names, str) else names) for name in item.split(",")]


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
    with_graphs = [column for column in columns if graph_column(column) in columns]
    usual = next(
        (found for group in _USUAL_TEXT_COLUMNS if all(found := [match_column(columns, name) for name in group])), []
    )
    others = [column for column in columns if name_key(column) not in _NOT_TEXT and column != label_column]
    for candidates in (
        usual if set(usual) == set(with_graphs) else with_graphs,
        usual,
        others if len(others) == 1 else [],
    ):
        if 1 <= len(candidates) <= 2:
            return [str(column) for column in candidates]
    raise InputError(f"cannot tell which of the columns {columns} hold the texts: give --text_column_names")


def rename_like(split: Split, names: Sequence[str]) -> Split:
    """Respell the columns, and their graph columns, that differ from `names` only in case or spacing."""
    columns = column_names(split)
    found = {match_column(columns, name): name for base in names for name in (base, graph_column(base))}
    renamed = {old: new for old, new in found.items() if old not in (None, new)}
    return split.rename_columns(renamed) if renamed else split
