"""Openings, signatures and templates, which many texts of a list share and which say nothing of what each asks."""

import re
from collections import Counter
from collections.abc import Sequence

from ...modeling.match_lexicon import load_lexicon

_BREAK = re.compile(r"(?<=[.!?])\s+|\s*[\r\n]\s*|\s+\|\s+")
_LEAST_WORDS = 8  # of one piece of boilerplate
_LEAST_REPEATED_WORDS = 30  # in its other copies, so two texts must share more than ten do
_LEAST_OWN_WORDS = 2  # content words in what is left
_COURTESIES = "hi hello hey dear thanks thank please regards cheers sincerely best kind team support".split()


def without_boilerplate(texts: Sequence[str]) -> list[str]:
    """Each text on one line. It keeps a shared part if nothing else of substance would be left."""
    sentences = [[" ".join(part.split()) for part in _BREAK.split(text.strip())] for text in texts]
    counts = Counter(sentence for found in sentences if len(found) > 1 for sentence in set(found))
    return [" ".join(_own_sentences(found, counts)) for found in sentences]


def _own_sentences(sentences: list[str], counts: Counter[str]) -> list[str]:
    """Sentences that are in equally many texts are taken for one piece. The commonest piece goes first."""
    for count in sorted({counts[sentence] for sentence in sentences if counts[sentence] > 1}, reverse=True):
        piece = [sentence for sentence in sentences if counts[sentence] == count]
        rest = [sentence for sentence in sentences if counts[sentence] != count]
        words, is_question = len(" ".join(piece).split()), len(piece) == 1 and piece[0].endswith("?")
        is_long = words >= _LEAST_WORDS and words * (count - 1) >= _LEAST_REPEATED_WORDS
        if is_long and not is_question and _says_something(" ".join(rest)):
            sentences = rest
    return sentences


def _says_something(text: str) -> bool:
    """A question does. A greeting and a name do not."""
    words = (word for word in re.findall(r"\b[a-z]\w+", text) if word not in _COURTESIES)
    return "?" in text or sum(not load_lexicon().is_function_word(word) for word in words) >= _LEAST_OWN_WORDS
