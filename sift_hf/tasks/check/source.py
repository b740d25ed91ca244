"""A source, indexed so that a claim finds the few sentences that it rests on."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ...modeling.errors import InputError
from ...modeling.match_lexicon import load_lexicon
from ...modeling.match_quantities import Quantity
from ...modeling.match_terms import read_terms
from ...preprocessing.documents.document import Document
from ...preprocessing.documents.reading import BETWEEN_PASSAGES, as_document, concatenate
from ...preprocessing.documents.records import read_json, read_records
from ...preprocessing.documents.sentences import Sentences
from .excerpts import read_excerpts

# A verifier is trained on evidence that is chosen by these, so it must be trained again if they change.
_MOST_WORDS, _ENOUGH_WORDS = 90, 40  # the second, once the claim's words are covered
_BIGRAM_WEIGHT, _FUNCTION_WORD_WEIGHT, _CONTEXT_WEIGHT = 0.3, 0.1, 0.3  # beside a word of the claim
_OVERLAP_WEIGHT, _COSINE_WEIGHT = 0.15, 0.5  # beside the share of the claim that an excerpt newly covers
_CLOSE_COPY = 0.6  # with this share of the claim in one excerpt, no embedding is needed
_WORTH_READING, _RELEVANT = 0.14, 0.25  # the least score of an excerpt that is read, and of one that is shown
_CANDIDATES, _SNIPPETS, _SNIPPET_MARGIN = 24, 3, 4
_GAP = "..."
_TEXT_FIELDS = ("page_content", "content", "text")  # of the documents of LangChain, Haystack and LlamaIndex
_STARTS_AS_JSON = re.compile(r"\s*(?:\[\s*)?{")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[A-Z][a-z]+|[^\W\d_]+")

Embed = Callable[[Sequence[str]], np.ndarray]


class Evidence(NamedTuple):
    text: str = ""  # what the model reads, in the source's order
    best: Sequence[int] = ()  # the excerpts that bear on the claim, the best first


def word_keys(text: str) -> list[str]:
    return [load_lexicon().word_key(word.replace(",", "").removesuffix(".0").lower()) for word in _WORD.findall(text)]


def _features(text: str) -> set[str]:
    keys = word_keys(text)
    return {*keys, *map(" ".join, pairwise(keys))}


def _is_content(feature: str) -> bool:
    return " " not in feature and feature not in _FUNCTION_KEYS


_FUNCTION_KEYS = {load_lexicon().word_key(word) for word, *rest in load_lexicon().function_words if not rest}


class Source:
    def __init__(self, passages: Sequence[Document]) -> None:
        self.document = passages[0] if len(passages) == 1 else concatenate(passages)
        self.excerpts = read_excerpts(Sentences(self.document))
        if not self.excerpts:
            raise InputError("the source has no text")
        self.texts = [excerpt.text for excerpt in self.excerpts]
        ends = list(accumulate(len(passage.text) + len(BETWEEN_PASSAGES) for passage in passages))
        self.num_passages = len(passages)
        self._passages = np.array([bisect_right(ends, excerpt.span[0]) + 1 for excerpt in self.excerpts])
        self._needed = np.array([min(excerpt.needs, default=-1) for excerpt in self.excerpts])
        self._lengths = [len(text.split()) for text in self.texts]
        self._having: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self.texts):
            for feature in _features(text):
                self._having[feature].append(index)
        self._embeddings: dict[Embed, np.ndarray] = {}

    def has_word(self, key: str) -> bool:
        return key in self._having

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [term.quantity for text in self.texts for term in read_terms(load_lexicon(), text)[0] if term.quantity]

    def evidence_for(self, claim: str, context: str, embed: Embed | None, passages: Collection[int] = ()) -> Evidence:
        """Greedily, by the rare words that are still uncovered, and by meaning. `passages` count from 1."""
        weights = {feature: _CONTEXT_WEIGHT * self._weight(feature) for feature in sorted(_features(context))}
        weights |= {feature: self._weight(feature) for feature in sorted(_features(claim))}
        total = sum(weights.values()) or 1.0
        uncovered = {feature: weight / total for feature, weight in weights.items() if feature in self._having}
        overlaps = self._shares(uncovered)
        # Of two sentences that say "It is free", the one whose subject the claim names is the better.
        relevance = _OVERLAP_WEIGHT * (
            overlaps + np.where(self._needed >= 0, overlaps[self._needed], 0) * (overlaps > 0)
        )
        if embed and overlaps.max() < _CLOSE_COPY:
            relevance += _COSINE_WEIGHT * self._cosines(
                claim if len(claim.split()) > 6 else f"{context} {claim}", embed
            )
        if passages:
            relevance[~np.isin(self._passages, list(passages))] = -np.inf
        wanted = set(filter(_is_content, word_keys(claim)))
        chosen, best = self._choose(uncovered, relevance, wanted)
        parts = {index: self.texts[index] for index in chosen}
        # A word that no chosen excerpt has is shown where it stands, so that it is not taken for an invention.
        for key in sorted(wanted & uncovered.keys(), key=lambda key: (-weights[key], key))[:_SNIPPETS]:
            index = max(self._having[key], key=relevance.__getitem__)
            if relevance[index] > -np.inf:
                parts.setdefault(index, _snippet(self.texts[index], key))
        pieces: list[str] = []
        for index in sorted(parts):
            follows = index in chosen and index - 1 in chosen
            if index in chosen and parts[index][-1].isalnum() and self._ends_block(index):
                parts[index] += "."  # or a list's items would run together
            pieces += [parts[index]] if follows or not pieces else [_GAP, parts[index]]
        return Evidence(" ".join(pieces), best)

    def _choose(
        self, uncovered: dict[str, float], relevance: np.ndarray, wanted: set[str]
    ) -> tuple[set[int], list[int]]:
        """What is read, and the best of that. It takes what they cover out of `uncovered`, and out of `wanted`."""
        chosen: set[int] = set()
        best, length, is_left = [], 0, relevance > -np.inf
        is_short = sum(self._lengths) <= _MOST_WORDS
        for _ in range(min(int(is_left.sum()), _MOST_WORDS if is_short else _CANDIDATES)):
            scores = np.where(is_left, self._shares(uncovered) + relevance, -np.inf)
            index = int(scores.argmax())
            if scores[index] < _WORTH_READING and length >= _ENOUGH_WORDS and not is_short:
                break
            is_left[index] = False
            new = {other for other in (index, *self.excerpts[index].needs) if relevance[other] > -np.inf} - chosen
            added = sum(self._lengths[other] for other in new)
            if chosen and length + added > _MOST_WORDS:
                continue
            chosen, length = chosen | new, length + added
            best += [index] * bool(scores[index] >= _RELEVANT)
            for feature in (feature for other in new for feature in _features(self.texts[other])):
                uncovered.pop(feature, None)
                wanted.discard(feature)
            if not (wanted or is_short) and length >= _ENOUGH_WORDS:
                break
        return chosen, best

    def _ends_block(self, index: int) -> bool:
        return all(following.opens_block for following in self.excerpts[index + 1 : index + 2])

    def _shares(self, weights: dict[str, float]) -> np.ndarray:
        shares = np.zeros(len(self.texts))
        for feature, weight in weights.items():
            shares[self._having[feature]] += weight
        return shares

    def _weight(self, feature: str) -> float:
        share = 1.0 if _is_content(feature) else _BIGRAM_WEIGHT if " " in feature else _FUNCTION_WORD_WEIGHT
        return share * math.log(1 + len(self.texts) / len(self._having.get(feature, [0])))

    def _cosines(self, query: str, embed: Embed) -> np.ndarray:
        if embed not in self._embeddings:
            self._embeddings[embed] = embed(self.texts)
        return self._embeddings[embed] @ embed([query])[0]


def _snippet(text: str, key: str) -> str:
    words = text.split()
    at = next((at for at, word in enumerate(words) if key in word_keys(word)), 0)
    return " ".join(words[max(at - _SNIPPET_MARGIN, 0) : at + _SNIPPET_MARGIN + 1])


def read_source(given: object, encoding: str | None = None) -> Source:
    is_one = isinstance(given, str | bytes | Mapping) or any(hasattr(given, name) for name in _TEXT_FIELDS)
    passages = given if isinstance(given, Iterable) and not is_one else [given]
    # A string stays one until the cache has been asked, so that rows with the same source read it once.
    return _indexed(tuple(_as_passage(passage, encoding) for passage in passages))


def _as_passage(given: object, encoding: str | None) -> str | Document:
    if isinstance(given, Document):
        return given
    given = next((getattr(given, name) for name in _TEXT_FIELDS if hasattr(given, name)), given)
    if isinstance(given, list):
        return read_records([given])
    return given if isinstance(given, str) else as_document(given, encoding)


@lru_cache(maxsize=8)
def _indexed(passages: tuple[str | Document, ...]) -> Source:
    return Source(list(map(_read_passage, passages)))


def _read_passage(given: str | Document) -> Document:
    """A string that is JSON, such as a tool's output, is read as records."""
    if isinstance(given, str) and _STARTS_AS_JSON.match(given):
        with suppress(InputError, RecursionError):
            return read_json(given)
    return as_document(given)
