"""Cross-references, and whether each leads to the same clause in both versions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...modeling.graph import Span
from ...preprocessing.documents.markers import Label, parts_of
from ...preprocessing.documents.sentences import Sentence
from .alignment import Link
from .passages import Passage

_LABEL = r"(?:(?:\d{1,3}|[IVX]{1,5}|[A-Z])(?:\.\d{1,3})*(?!\w)(?:\(\w{1,4}\))*|(?:\(\w{1,4}\))+)"
_REFERENCES = re.compile(
    rf"(?:\b(?i:(?:sub)?(?:section|clause|paragraph)s?|articles?|items?|secs?\.|art\.)|§§?) ?"
    rf"({_LABEL}(?:(?:,|,? (?:and|or|to|through)) {_LABEL})*+)"
    r"(?! of (?!this\b|these\b|the (?:Agreement|Contract|Licen[cs]e|Policy|Terms)\b))"  # of another document
)


class Reference(NamedTuple):
    span: Span
    label: Label


class Clauses:
    """The numbered clauses of both versions, each as the links of its sentences."""

    def __init__(self, old: Sequence[Sentence], new: Sequence[Sentence], links: Sequence[Link]) -> None:
        self._links: list[dict[Label, set[int]]] = [defaultdict(set), defaultdict(set)]
        self._kept = {number for number, link in enumerate(links) if link.old and link.new}
        for number, link in enumerate(links):
            for side, (sentences, indices) in enumerate([(old, link.old), (new, link.new)]):
                for label in {parts_of(sentences[index].block.label) for index in indices}:
                    for depth in range(len(label)):
                        self._links[side][label[: depth + 1]].add(number)
        self.are_same = cache(self._are_same)
        self._keep_markers = {
            number
            for number, link in enumerate(links)
            if all(link.sides) and not link.is_moved and _markers(old, link.old) == _markers(new, link.new)
        }

    def keeps_its_number(self, old: Label) -> bool:
        """Whether the markers that lead to a clause are printed as they were, however they are nested."""
        return all(min(self._links[0][old[: depth + 1]]) in self._keep_markers for depth in range(len(old)))

    def resolve(self, side: int, label: Label, within: Label) -> Label | None:
        """From inside 4.2, "(a)" is 4.2(a)."""
        candidates = [label, *(within[:depth] + label for depth in range(len(within), 0, -1))]
        return next((candidate for candidate in candidates if candidate in self._links[side]), None)

    def _are_same(self, old: Label, new: Label | None) -> bool:
        """A clause that was rewritten from scratch under its old number is still that clause."""
        if new is None:
            return False
        one, other = self._links[0][old] & self._kept, self._links[1][new] & self._kept
        return 2 * len(one & other) > min(len(one), len(other)) or (old == new and not one and not other)


def _markers(sentences: Sequence[Sentence], indices: Sequence[int]) -> list[Label]:
    return [parts_of(marker.text) for index in indices for marker in sentences[index].markers]


def paired_references(passage: Passage, clauses: Clauses) -> Iterator[tuple[tuple[Reference, Reference], bool]]:
    """The cross-references of both sides in pairs, and whether each pair leads to one clause."""
    old, new = (list(find_references(text)) for text in passage.texts)
    by_label = {reference.label: reference for reference in new}
    pairs = (
        zip(old, new, strict=True)
        if len(old) == len(new)
        else ((one, by_label[one.label]) for one in old if one.label in by_label)
    )
    for pair in pairs:
        targets = [
            clauses.resolve(side, pair[side].label, parts_of(passage.sentences(side)[0].block.label)) for side in (0, 1)
        ]
        if targets[0] is not None:
            is_kept = passage.formats_differ and pair[0].label == pair[1].label and clauses.keeps_its_number(targets[0])
            yield pair, is_kept or clauses.are_same(*targets)


def find_references(text: str) -> Iterator[Reference]:
    for listed in _REFERENCES.finditer(text):
        for found in re.compile(rf"(?<![a-z]){_LABEL}").finditer(text, *listed.span(1)):
            yield Reference(found.span(), parts_of(found[0]))
