"""Read the SemEval 2014 and 2015 semantic dependency format."""

from collections.abc import Iterator
from pathlib import Path

from ...modeling.errors import InputError, at
from ...modeling.graph import Edge, Graph, graph_over_words
from ..anchors import joined
from ..text_files import read_blocks

_FORM, _TOP, _PREDICATE = 1, 4, 5
# The format does not say which of its three formalisms a file holds, but their labels do.
_TELLING_LABELS = {
    "dm": {"ARG1", "ARG2", "BV", "compound"},
    "psd": {"ACT-arg", "PAT-arg", "RSTR", "ACT", "PAT"},
    "pas": {"verb_ARG1", "det_ARG1", "noun_ARG1", "adj_ARG1"},
}


def is_sdp_row(cells: list[str]) -> bool:
    return len(cells) > _PREDICATE and cells[_TOP] in ("+", "-") and cells[_PREDICATE] in ("+", "-")


def read_sdp(path: Path) -> Iterator[tuple[str, Graph]]:
    """The format keeps no text, so a sentence's text is its tokens with spaces between them."""
    labels = (label for _, edges, _ in _read_sentences(path) for _, _, label in edges)
    formalism = next((name for label in labels for name, known in _TELLING_LABELS.items() if label in known), "sdp")
    for words, edges, tops in _read_sentences(path):
        text, spans = joined(words)
        yield text, graph_over_words(text, spans, edges, tops, formalism)


def _read_sentences(path: Path) -> Iterator[tuple[list[str], list[Edge], list[int]]]:
    for first_line, lines in read_blocks(path):
        rows = {number: line.rstrip().split("\t") for number, line in enumerate(lines, first_line) if line[0] != "#"}
        if rows:
            with at(path):
                yield _read_sentence(rows)


def _read_sentence(rows: dict[int, list[str]]) -> tuple[list[str], list[Edge], list[int]]:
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
    return [cells[_FORM] for cells in tokens], edges, [word for word, cells in enumerate(tokens) if cells[_TOP] == "+"]
