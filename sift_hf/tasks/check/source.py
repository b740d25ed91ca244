"""A source, indexed so that a claim finds the few sentences that it rests on."""

import math
import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import pairwise

from ...modeling.match_lexicon import load_lexicon
from ...modeling.match_terms import read_terms
from ...preprocessing.documents.cleaning import BREAK
from ...preprocessing.documents.document import CELL_BORDER, Document
from ...preprocessing.documents.sentences import Sentences

_MOST_SENTENCES = 3
_BIGRAM_WEIGHT, _FUNCTION_WORD_WEIGHT = 0.3, 0.1  # what they count, beside other words
_LEAST_GAIN = 0.08  # of the claim's weight: a sentence that covers less of it is only noise
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
STARTS_WITH_PRONOUN = re.compile(r"""(?i)["']?(?:he|she|they|it|his|her|their|its|this|these)\b""")


def word_keys(text: str) -> list[str]:
    return [load_lexicon().word_key(word.replace(",", "")) for word in _WORD.findall(text.lower())]


def _features(text: str) -> set[str]:
    keys = word_keys(text)
    return {*keys, *map(" ".join, pairwise(keys))}


class Source:
    def __init__(self, document: Document) -> None:
        self.document, self.sentences = document, Sentences(document).items
        self.texts = [sentence.text.replace(BREAK, "").replace(CELL_BORDER, "|") for sentence in self.sentences]
        self._having: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self.texts):
            for feature in _features(text):
                self._having[feature].append(index)

    def has_word(self, key: str) -> bool:
        return key in self._having

    @cached_property
    def amounts(self) -> set[object]:
        """Its numbers, however they are spelt. Read only once a claim has one that is not there as written."""
        terms = (term for text in self.texts for term in read_terms(load_lexicon(), text)[0])
        return {amount for term in terms if term.quantity for amount in (*term.quantity.amounts, *term.quantity.values)}

    def evidence_for(self, claim: str) -> list[int]:
        """Greedily, by the rare words of the claim that are still uncovered. In the source's order."""
        weights = {feature: self._weight(feature) for feature in sorted(_features(claim)) if feature in self._having}
        least = _LEAST_GAIN * sum(weights.values())
        chosen: list[int] = []
        while len(chosen) < _MOST_SENTENCES:
            gains: Counter[int] = Counter()
            for feature, weight in weights.items():
                gains.update(dict.fromkeys(self._having[feature], weight))
            best = max(gains, key=lambda index: (gains[index], -len(self.texts[index]), -index), default=0)
            if chosen and gains[best] <= least:
                break
            chosen.append(best)
            covered = _features(self.texts[best])
            weights = {feature: weight for feature, weight in weights.items() if feature not in covered}
        if chosen[0] and STARTS_WITH_PRONOUN.match(self.texts[chosen[0]]) and chosen[0] - 1 not in chosen:
            chosen.append(chosen[0] - 1)
        return sorted(chosen)

    def _weight(self, feature: str) -> float:
        share = (
            _BIGRAM_WEIGHT
            if " " in feature
            else _FUNCTION_WORD_WEIGHT
            if load_lexicon().is_function_word(feature)
            else 1
        )
        return share * math.log(1 + len(self.texts) / len(self._having[feature]))
