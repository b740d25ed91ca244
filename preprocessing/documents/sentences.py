"""A document's sentences, each with its place in the outline."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sentencex

from ...modeling.graph import Span
from .blocks import find_blocks, without_furniture
from .cleaning import BREAK, Cleaned, clean, wording_key
from .document import Document
from .markers import Label, Outline, parts_of

_LONGEST_SENTENCE = 1000  # in characters; a longer one is a run of clauses, or has an open quote
_LONGEST_HEADING = 80
_PAUSE = re.compile(r"(?<=[.;!?]) |(?<=[。！？])")
_OPENING_QUOTE, _CLOSING_QUOTE = re.compile(r"""(?<![^ (\[])["'`](?=\S)|`"""), re.compile(r"""(?<!\w)["']|["'](?!\w)""")
_RUN_OF_WORDS = re.compile(rf"\S(?:.{{0,{_LONGEST_SENTENCE}}}(?= |$)|.{{0,{_LONGEST_SENTENCE}}})")


class Sentence(NamedTuple):
    span: Span
    text: str  # cleaned
    key: str  # the same for the same words
    label: Label  # of the clause that it is in
    heading: str  # the last one, with its label
    opens_block: bool


class Sentences(NamedTuple):
    document: Document
    bare: str  # its text `without_furniture`
    items: list[Sentence]
    line_starts: list[int]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def cleaned(self, indices: Sequence[int]) -> Cleaned:
        return clean(self.bare, [self.items[index].span for index in indices])


def split_document(document: Document) -> Sentences:
    """Every character is in one sentence, but for white space, list markers, rules and page furniture."""
    bare, outline = without_furniture(document.text), Outline()
    items: list[Sentence] = []
    label: Label = ()
    heading = ""
    for span, marker in find_blocks(bare):
        cleaned, label = clean(bare, [span]), outline.enter(marker) or label
        spans = list(_split(cleaned.text))
        if len(spans) == 1 and _is_heading(cleaned.text.strip(), marker):
            heading = f"{'.'.join(label) if parts_of(marker) else ''} {cleaned.text.strip()}".strip().replace(BREAK, "")
        for number, (start, end) in enumerate(spans):
            text = cleaned.text[start:end]
            items.append(
                Sentence(cleaned.source_span((start, end)), text, wording_key(text), label, heading, not number)
            )
    return Sentences(document, bare, items, [0, *(end.end() for end in re.finditer(r"\n(?!\Z)", document.text))])


def _is_heading(text: str, marker: str) -> bool:
    is_title = text[:1].isupper() and len(text) <= _LONGEST_HEADING and "|" not in text
    return is_title and marker[:1] not in tuple("•-*+") and (text[-1].isalnum() or text.isupper())


def _split(text: str) -> Iterator[Span]:
    readable = text.encode(errors="replace").decode()  # a lone surrogate becomes one "?"
    # The library keeps a quotation whole, however many sentences it has, so it does not get to see the marks.
    readable = _CLOSING_QUOTE.sub(" ", _OPENING_QUOTE.sub("Q", readable))
    ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", readable)]
    start = 0
    for end in [*ends, len(text)]:
        # "approx. 5" and "Smith et al. found" go on, and a number alone belongs to what follows it.
        goes_on = re.match(r"[a-z]{1,6}\. [a-z\d]", text[max(text.rfind(" ", start, end - 1) + 1, start) : end + 1])
        if end < len(text) and ((goes_on and not text.islower()) or not any(map(str.isalpha, text[start:end]))):
            continue
        yield from _within_limit(text, start, end)
        start = max(start, end)


def _within_limit(text: str, start: int, end: int) -> Iterator[Span]:
    cuts = [pause.end() for pause in _PAUSE.finditer(text, start, end)] if end - start > _LONGEST_SENTENCE else []
    for left, right in zip([start, *cuts], [*cuts, end], strict=True):
        for run in _RUN_OF_WORDS.finditer(text, left, right):
            yield run.start(), run.start() + len(run[0].rstrip())
