"""The SemEval semantic dependency format: read that of 2014 and 2015, and write that of 2015."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...modeling.errors import InputError
from ...modeling.graph import Graph, edges_of, graph_over_words
from ..anchors import joined
from .entries import Entry, attempt, read_blocks
from .word_rows import BLANK, About, find_words, list_words, with_lemmas

SDP_HEADER = "#SDP 2015"
_FORM, _LEMMA, _TOP, _PREDICATE = 1, 2, 4, 5
# The format does not say which of its three formalisms a file holds, but their labels do.
_DISTINCTIVE_LABELS = {
    "dm": {"ARG1", "ARG2", "BV", "compound"},
    "psd": {"ACT-arg", "PAT-arg", "RSTR", "ACT", "PAT"},
    "pas": {"verb_ARG1", "det_ARG1", "noun_ARG1", "adj_ARG1"},
}


def is_sdp_row(cells: list[str]) -> bool:
    return len(cells) > _PREDICATE and cells[_TOP] in ("+", "-") and cells[_PREDICATE] in ("+", "-")


def formalism_of(labels: Iterable[str]) -> str:
    return next((name for label in labels for name, known in _DISTINCTIVE_LABELS.items() if label in known), "sdp")


def read_sdp(path: Path) -> Iterator[Entry]:
    """The format keeps no text, so in others' files a sentence's text is its tokens with spaces between them."""
    formalism = formalism_of(label for _, rows in _read_rows(path) for cells in rows.values() for label in cells[6:])
    for about, rows in _read_rows(path):
        words = [cells[_FORM] for cells in rows.values() if len(cells) > _FORM]
        yield attempt(path, about.text if about else " ".join(words), _read_sentence, rows, formalism, about)


def _read_rows(path: Path) -> Iterator[tuple[About | None, dict[int, list[str]]]]:
    """Each sentence's rows, by line number."""
    for first_line, lines in read_blocks(path):
        rows = {number: line.rstrip().split("\t") for number, line in enumerate(lines, first_line) if line[0] != "#"}
        about = About.find(line for line in lines if line[0] == "#")
        if rows or about:
            yield about, rows


def _read_sentence(rows: dict[int, list[str]], formalism: str, about: About | None) -> tuple[str, Graph]:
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
    forms = [cells[_FORM] for cells in tokens]
    tops = [word for word, cells in enumerate(tokens) if cells[_TOP] == "+"]
    if about is None:
        text, spans = joined(forms)
        return text, graph_over_words(text, spans, edges, tops, formalism)
    spans = find_words(about.text, forms)
    graph = graph_over_words(about.text, spans, edges, tops, about.formalism)
    return about.text, with_lemmas(graph, zip(spans, (cells[_LEMMA] for cells in tokens), strict=True))


def write_sdp(number: int, text: str, graph: Graph) -> Iterator[str]:
    """Other readers take one comment, the id, and ignore what follows it after a tab."""
    words = list_words(text, graph)
    labels = {(source, target): relation for source, target, relation in edges_of(graph)}
    sources = set(graph["sources"])
    predicates = [word.node for word in words if word.node in sources]
    if number == 1:
        yield SDP_HEADER
    yield f"#{number}\t{About.of(text, graph)}"
    for position, word in enumerate(words, start=1):
        signs = ["+" if word.node in nodes else "-" for nodes in (graph["tops"], sources)]
        arguments = [labels.get((predicate, word.node), BLANK) for predicate in predicates]  # type: ignore[arg-type]
        yield "\t".join([str(position), word.form, word.lemma, BLANK, *signs, BLANK, *arguments])
    yield ""
