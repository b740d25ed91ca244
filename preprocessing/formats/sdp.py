"""Read the SemEval 2014 and 2015 semantic dependency format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...modeling.errors import InputError
from ...modeling.graph import Graph, graph_over_words
from ..anchors import joined
from .entries import Entry, attempt, read_blocks

_FORM, _TOP, _PREDICATE = 1, 4, 5
# The format does not say which of its three formalisms a file holds, but their labels do.
_TELLING_LABELS = {
    "dm": {"ARG1", "ARG2", "BV", "compound"},
    "psd": {"ACT-arg", "PAT-arg", "RSTR", "ACT", "PAT"},
    "pas": {"verb_ARG1", "det_ARG1", "noun_ARG1", "adj_ARG1"},
}


def is_sdp_row(cells: list[str]) -> bool:
    return len(cells) > _PREDICATE and cells[_TOP] in ("+", "-") and cells[_PREDICATE] in ("+", "-")


def formalism_of(labels: Iterable[str]) -> str:
    return next((name for label in labels for name, known in _TELLING_LABELS.items() if label in known), "sdp")


def read_sdp(path: Path) -> Iterator[Entry]:
    """The format keeps no text, so a sentence's text is its tokens with spaces between them."""
    formalism = formalism_of(label for rows in _read_rows(path) for cells in rows.values() for label in cells[6:])
    for rows in _read_rows(path):
        words = [cells[_FORM] for cells in rows.values() if len(cells) > _FORM]
        yield attempt(path, " ".join(words), _read_sentence, rows, formalism)


def _read_rows(path: Path) -> Iterator[dict[int, list[str]]]:
    """Each sentence's rows, by line number."""
    for first_line, lines in read_blocks(path):
        rows = {number: line.rstrip().split("\t") for number, line in enumerate(lines, first_line) if line[0] != "#"}
        if rows:
            yield rows


def _read_sentence(rows: dict[int, list[str]], formalism: str) -> tuple[str, Graph]:
    for word, (number, cells) in enumerate(rows.items(), start=1):
        if not is_sdp_row(cells) or cells[0] != str(word):
            raise InputError(f"line {number}: expected token {word} as ID, FORM, LEMMA, POS, TOP, PRED… between tabs")
    tokens = list(rows.values())
    predicates = [word for word, cells in enumerate(tokens) if cells[_PREDICATE] == "+"]
    edges = []
    for word, (number, cells) in enumerate(rows.items()):
        fixed = len(cells) - len(predicates)  # 6 columns in 2014; 2015 adds FRAME
        if fixed not in (6, 7) or len(cells) != len(tokens[0]):
            raise InputError(
                f"line {number}: {len(cells)} columns do not fit the sentence's {len(predicates)} predicates"
            )
        edges += [(head, word, label) for head, label in zip(predicates, cells[fixed:], strict=True) if label != "_"]
    text, spans = joined([cells[_FORM] for cells in tokens])
    tops = [word for word, cells in enumerate(tokens) if cells[_TOP] == "+"]
    return text, graph_over_words(text, spans, edges, tops, formalism)
