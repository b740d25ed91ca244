"""A source's sentences as a model reads them: a cell with its column, a record's keys as words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...modeling.graph import Span
from ...preprocessing.documents.cleaning import BREAK
from ...preprocessing.documents.document import CELL_BORDER, BlockKind
from ...preprocessing.documents.sentences import Sentence, Sentences

_REFERS_BACK = re.compile(
    r"""["']?(?:\w+(?: \w+){0,2}, )?(?i:he|she|they|it|his|her|their|its|this|these|both)\b(?!' )"""
)
_DEFINITE = re.compile(r"The ([a-z]+)(?:'s)? ")  # as "The firm"
_FARTHEST_ANTECEDENT = 8  # sentences
_LONGEST_EXCERPT = 60  # words
_FIELD = re.compile(r"([^:]{1,100}): (.*)", re.DOTALL)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_VALUES = {"true": "yes", "false": "no", "null": "unknown"}


class Excerpt(NamedTuple):
    """A sentence or a row, or a part of a long one."""

    text: str
    span: Span  # of the whole sentence
    needs: tuple[int, ...]  # the excerpts without which it could be misread
    opens_block: bool


def antecedent(sentences: Sequence[Sentence], index: int) -> int | None:
    """If this one starts with a pronoun, or as "The plan" after "The Pro plan", the nearest that names its subject."""
    is_pronoun, definite = _REFERS_BACK.match(sentences[index].text), _DEFINITE.match(sentences[index].text)
    if not index or not (is_pronoun or (definite and not sentences[index].opens_block)):
        return None
    for earlier in range(index - 1, max(index - 1 - _FARTHEST_ANTECEDENT, -1), -1):
        text, is_first = sentences[earlier].text, sentences[earlier].opens_block
        if not _REFERS_BACK.match(text) and (is_first or not _DEFINITE.match(text)):
            return earlier if is_pronoun or (definite and f" {definite[1]}" in text) else None
    return index - 1 if is_pronoun else None


def read_excerpts(split: Sentences) -> list[Excerpt]:
    sentences = split.items
    has_many_records = sum(one.block.kind == BlockKind.FIELD and one.parent is None for one in sentences) > 1
    texts: list[tuple[int, str]] = []
    firsts = []
    for index, sentence in enumerate(sentences):
        words = (_row_text(split, index) if sentence.block.cell else sentence.text).replace(BREAK, "").split()
        count = -(-len(words) // _LONGEST_EXCERPT)
        firsts.append(len(texts))
        for part in range(count):
            texts.append((index, " ".join(words[part * len(words) // count : (part + 1) * len(words) // count])))
    excerpts = []
    for at, (index, text) in enumerate(texts):
        sentence, needs = sentences[index], [antecedent(sentences, index)]
        # A row has its columns' names already, and one record's parts can only be that record's.
        is_record = sentence.block.kind == BlockKind.FIELD
        if not sentence.block.cell or (has_many_records if is_record else not sentence.opens_block):
            needs.append(sentence.parent)
        if index + 1 < len(sentences) and text.endswith("?"):
            needs.append(index + 1)
        if index and sentences[index - 1].text.endswith("?"):
            needs.append(index - 1)
        found = tuple(firsts[other] for other in needs if other is not None)
        excerpts.append(Excerpt(text, sentence.span, found, sentence.opens_block and at == firsts[index]))
    return excerpts


def _row_text(split: Sentences, index: int) -> str:
    """As in "Plan: Pro; Price: $20."."""
    text = "; ".join(_cells(split, index))
    return text + "." * (text[-1:] not in ".?!")


def _cells(split: Sentences, index: int) -> Iterator[str]:
    cleaned, path = split.cleaned([index]), ""
    for cell in re.finditer(rf"[^\s{CELL_BORDER}][^{CELL_BORDER}]*", cleaned.text):
        text, start = cell[0].strip(), cleaned.starts[cell.start()]
        block = split.block_at(start)
        field = _FIELD.fullmatch(text) if block.kind == BlockKind.FIELD and block.span[0] == start else None
        if field:
            folders, _, key = field[1].rpartition(".")
            name = key if folders == path else f"{folders.replace('.', ' ')} {key}"
            path, value = folders, re.sub(r"\b(\d\d?):(\d)\b", r"\1:0\2", field[2])  # a time that is not padded
            yield f"{_WORD_BREAK.sub(' ', name)}: {_VALUES.get(value, value)}"
        else:
            yield f"{' '.join(block.cell.columns)}: {text}" if block.cell and block.cell.columns else text
