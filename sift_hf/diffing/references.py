"""Follow cross-references through a renumbering."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..modeling.graph import Span
from ..preprocessing.documents.markers import Label, parts_of
from ..preprocessing.documents.sentences import Sentence
from .alignment import Link

_LABEL = r"(?:(?:\d{1,3}|[IVX]{1,5}|[A-Z])(?:\.\d{1,3})*(?!\w)(?:\(\w{1,4}\))*|(?:\(\w{1,4}\))+)"
_REFERENCES = re.compile(
    rf"(?:\b(?i:(?:sub)?(?:section|clause|paragraph)s?|articles?|items?|secs?\.|art\.)|§§?) ?"
    rf"({_LABEL}(?:(?:,|,? (?:and|or|to|through)) {_LABEL})*+)"
    r"(?! of (?!this\b|these\b|the (?:Agreement|Contract|Licen[cs]e|Policy|Terms)\b))"  # of another document
)


class Reference(NamedTuple):
    span: Span
    label: Label


def find_references(text: str) -> Iterator[Reference]:
    for listed in _REFERENCES.finditer(text):
        for found in re.compile(rf"(?<![a-z]){_LABEL}").finditer(text, *listed.span(1)):
            yield Reference(found.span(), parts_of(found[0]))


class Clauses:
    """The numbered clauses of both versions, each as the links of its sentences."""

    def __init__(self, old: Sequence[Sentence], new: Sequence[Sentence], links: Sequence[Link]) -> None:
        self._links: list[dict[Label, set[int]]] = [defaultdict(set), defaultdict(set)]
        self._kept = {number for number, link in enumerate(links) if link.old and link.new}
        for number, link in enumerate(links):
            for side, (sentences, indices) in enumerate([(old, link.old), (new, link.new)]):
                for label in {sentences[index].label for index in indices}:
                    for depth in range(len(label)):
                        self._links[side][label[: depth + 1]].add(number)
        self.are_same = cache(self._are_same)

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
