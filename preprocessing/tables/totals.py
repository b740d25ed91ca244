"""Tell a spreadsheet's rows of totals from its examples."""

import math
import re
from collections.abc import Iterable, Sequence

from ..columns.label_cells import to_score

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?(?: rows| count)?|sum|average|mean)[\s:]*(?:\(?\d+(?: \w+)?\)?)?", re.I
)
_COUNT = re.compile(r"\d+ \w+")


def reads_as_total(cells: Sequence[str]) -> bool:
    """A word such as "Total", and then only figures."""
    word, *figures = [cell.strip() for cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(word)) and all(
        to_score(cell) is not None or _COUNT.fullmatch(cell) for cell in figures
    )


def is_example(cells: Sequence[str], others: Iterable[Sequence[str]]) -> bool:
    """Whether a row that reads as a total is rather the text "Total": its figures are labels of others, and no sums."""
    word, *figures = [index for index, cell in enumerate(cells) if cell.strip()]
    columns: dict[int, list[str]] = {index: [] for index in (word, *figures)}
    is_sparse = True
    for row in others:
        is_sparse &= sum(bool(cell.strip()) for cell in row) > len(columns)
        for index, column in columns.items():
            column += row[index : index + 1]
    if cells[word] in columns[word]:
        return True
    return not is_sparse and all(_is_label(cells[index], columns[index]) for index in figures)


def _is_label(cell: str, column: list[str]) -> bool:
    return cell in column and not math.isclose(to_score(cell) or 0, sum(filter(None, map(to_score, column))))
