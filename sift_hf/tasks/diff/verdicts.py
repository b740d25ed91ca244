"""Give each passage its verdict. Only those whose words differ reach the parser and the model."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tqdm.auto import tqdm

from ...inference.graphs import quick_parser
from ...inference.language import any_foreign
from ...inference.pair_scorer import PairScorer
from ...modeling.batching import batched
from ...modeling.graph import Graph, Span
from ...preprocessing.documents.cleaning import clean, wording_key
from ...preprocessing.documents.markers import Label, parts_of
from ...preprocessing.documents.sentences import Sentence, Sentences
from .alignment import Link, align
from .changes import Change, compare_wordings, word_edits
from .passages import Passage

# Without a model, these scores only rank.
_IF_OTHER_WORDS, _IF_KNOWN_REWORDING = 0.52, 0.1
_BATCH = 128
_LONGEST_MARKER = 16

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


def judge_passages(old: Sentences, new: Sentences, load_model: Callable[[], PairScorer | None]) -> list[Passage]:
    links = align(*([sentence.key for sentence in side.items] for side in (old, new)))
    passages, clauses = [Passage((old, new), link) for link in links], Clauses(old.items, new.items, links)
    differing = []
    for passage in passages:
        if not (passage.link.old and passage.link.new):
            passage.status, passage.score = "added" if passage.link.new else "removed", 1.0
        elif _differs(passage):
            differing.append(passage)
    model = load_model() if differing else None
    with tqdm(desc="Comparing", total=len(differing), unit=" passages", delay=3, leave=False) as bar:
        for batch in batched(differing, _BATCH):
            _judge(batch, model, clauses)
            bar.update(len(batch))
    for passage in passages:
        if passage.link.old and passage.link.new:
            _check_targets(passage, clauses)
    return passages


def _differs(passage: Passage) -> bool:
    if passage.texts[0] == passage.texts[1] or not any(word_edits(*passage.texts)):
        return False
    # A line's start can make a marker of what the other version has inside a line.
    marked = [_keys_with_markers(passage, side) for side in (0, 1)]
    keys = [wording_key(text) for text in passage.texts]
    return keys[0] == keys[1] or not (keys[0] in marked[1] or keys[1] in marked[0])


def _keys_with_markers(passage: Passage, side: int) -> set[str]:
    version, sentences = passage.versions[side], passage.sentences(side)
    first, (start, end) = (passage.link.old, passage.link.new)[side][0], (sentences[0].span[0], sentences[-1].span[1])
    earlier = max(version.items[first - 1].span[1] if first else 0, start - _LONGEST_MARKER)
    return {wording_key(clean(version.bare, [(at, end)]).text) for at in (start, earlier)}


def _judge(passages: list[Passage], model: PairScorer | None, clauses: Clauses) -> None:
    renumbered = [
        [pair for pair, is_same in _references(one, clauses) if is_same and pair[0].label != pair[1].label]
        for one in passages
    ]
    graphs: dict[str, Graph] = {}
    if model:
        firsts = [_with_new_numbers(*one) for one in zip(passages, renumbered, strict=True)]
        for passage, (probability, prediction) in zip(
            passages, model.predict(firsts, [one.texts[1] for one in passages]), strict=True
        ):
            passage.score = 1 - probability
            passage.note = model.why_unread(prediction, both_ways=True)
            graphs |= {
                text: graph for text, graph in zip(*prediction.example, strict=False) if graph.get("formalism") == "dm"
            }
    if unparsed := list({text: None for passage in passages for text in passage.texts if text not in graphs}):
        graphs |= zip(unparsed, quick_parser()(unparsed), strict=True)
    for passage, pairs in zip(passages, renumbered, strict=True):
        passage.graphs = [graphs[text] for text in passage.texts]
        changes, passage.edits, has_other_words = compare_wordings(passage.texts, passage.graphs)
        followed = [Change("renumbering", old.span, new.span) for old, new in pairs]
        passage.changes = [
            change for change in changes if not any(_is_inside(change, one) for one in followed)
        ] + followed
        if not model:
            is_unknown = has_other_words or any_foreign(passage.texts)
            passage.score = _IF_OTHER_WORDS if is_unknown else _IF_KNOWN_REWORDING
        passage.status = "changed" if passage.score > 0.5 else "reworded"
        if passage.is_decisive or passage.note:
            passage.force_changed()


def _is_inside(change: Change, other: Change) -> bool:
    """With its bracket, or the stop after it."""
    pairs = [(change.old_span, other.old_span), (change.new_span, other.new_span)]
    return all(start == end or (outer[0] - 1 <= start and end <= outer[1] + 1) for (start, end), outer in pairs)


def _references(passage: Passage, clauses: Clauses) -> Iterator[tuple[tuple[Reference, Reference], bool]]:
    """The cross-references of both sides in pairs, and whether each pair leads to one clause."""
    old, new = (list(find_references(text)) for text in passage.texts)
    by_label = {reference.label: reference for reference in new}
    pairs = (
        zip(old, new, strict=True)
        if len(old) == len(new)
        else ((one, by_label[one.label]) for one in old if one.label in by_label)
    )
    for pair in pairs:
        targets = [clauses.resolve(side, pair[side].label, passage.sentences(side)[0].label) for side in (0, 1)]
        if targets[0] is not None:
            yield pair, clauses.are_same(*targets)


def _with_new_numbers(passage: Passage, pairs: Sequence[tuple[Reference, Reference]]) -> str:
    """The old text as the model is to read it."""
    text = passage.texts[0]
    for old, new in reversed(pairs):
        text = text[: old.span[0]] + passage.texts[1][slice(*new.span)] + text[old.span[1] :]
    return text


def _check_targets(passage: Passage, clauses: Clauses) -> None:
    """The same words may now lead elsewhere."""
    for (old, new), is_same in _references(passage, clauses):
        if old.label == new.label and not is_same:
            description = f"the reference to {passage.texts[1][slice(*new.span)]} no longer points to the same clause"
            passage.changes.insert(0, Change("reference", old.span, new.span, True, description))
            passage.score = 1.0
            passage.force_changed()
    old_targets, new_targets = (_link_targets(passage, side) for side in (0, 1))
    if len(old_targets) == len(new_targets):
        for one, other in zip(old_targets, new_targets, strict=True):
            if one != other:
                passage.changes.append(Change("link", (0, 0), (0, 0), description=f"link {one} → {other}"))
                passage.status = "reworded" if passage.status == "same" else passage.status


def _link_targets(passage: Passage, side: int) -> list[str]:
    links, sentences = passage.versions[side].document.links, passage.sentences(side)
    first, stop = (bisect_left(links, (offset,)) for offset in (sentences[0].span[0], sentences[-1].span[1]))
    return [link.target for link in links[first:stop]]


def find_references(text: str) -> Iterator[Reference]:
    for listed in _REFERENCES.finditer(text):
        for found in re.compile(rf"(?<![a-z]){_LABEL}").finditer(text, *listed.span(1)):
            yield Reference(found.span(), parts_of(found[0]))
