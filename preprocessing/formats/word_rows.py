"""What SDP and CoNLL-U share: a row for each word of the text, whether it is a node or not."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph, Span, spans_of
from ...modeling.parser_words import split_words
from ..anchors import collapsed

BLANK = "_"


class Word(NamedTuple):
    span: Span
    form: str
    lemma: str = BLANK  # the node's concept, if that is not the word itself
    node: int | None = None


class About(NamedTuple):
    """What the formats have no place for. Our files keep it as JSON in a comment."""

    text: str
    formalism: str

    @classmethod
    def of(cls, text: str, graph: Graph) -> "About":
        return cls(text, graph.get("formalism") or "unknown")

    @classmethod
    def find(cls, comments: Iterable[str]) -> "About | None":
        for match in filter(None, (re.search(r'\{"text": .*', comment) for comment in comments)):
            try:
                about = cls(**json.loads(match[0]))
            except (ValueError, TypeError):
                continue  # someone else's comment
            if all(isinstance(value, str) for value in about):
                return about
        return None

    def __str__(self) -> str:
        return json.dumps(self._asdict())


def list_words(text: str, graph: Graph) -> list[Word]:
    words, uncovered = [], list(text)
    for node, (start, end) in enumerate(spans_of(graph)):
        if not text[start:end].strip():
            raise InputError(f"node {node} stands for no word, and this format has only words: write .mrp")
        concept = graph["concepts"][node]
        words.append(
            Word((start, end), collapsed(text[start:end]), BLANK if concept == text[start:end] else concept, node)
        )
        uncovered[start:end] = " " * (end - start)
    rest = "".join(uncovered)
    words += [Word((start, end), collapsed(rest[start:end])) for start, end in split_words(rest)]
    return sorted((word for word in words if word.form), key=lambda word: word.span)


def find_words(text: str, forms: Sequence[str]) -> list[Span]:
    """The spans of `list_words`, from their forms."""
    spans, end = [], 0
    for form in forms:
        if not (match := re.compile(r"\s+".join(map(re.escape, form.split()))).search(text, end)):
            raise InputError(f"the token {excerpt(form)} does not come next in the text {excerpt(text)}")
        spans.append(match.span())
        end = match.end()
    return spans


def with_lemmas(graph: Graph, lemmas: Iterable[tuple[Span, str]]) -> Graph:
    """For a file of ours, in which LEMMA holds the concepts."""
    found = {span: lemma for span, lemma in lemmas if lemma != BLANK}
    return {**graph, "concepts": list(map(found.get, spans_of(graph), graph["concepts"]))}
