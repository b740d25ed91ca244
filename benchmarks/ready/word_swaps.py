"""Sentences with one word replaced, by a synonym, by a word of the same field that is none, or by a like-looking name.

The pairs of words are in `word_pairs.toml`. The sentences are those of `made_pairs.py` and `contract_pairs.py`.
"""

import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from ..judge.sets import Row
from .contract_pairs import legal_sentences
from .made_pairs import read_fields
from .text_edits import near_name
from .trees import read_trees

_SENTENCES_PER_PAIR, _NEAR_NAMES = 5, 300


def word_swaps(data: Path) -> list[Row]:
    """Label 1 is a synonym. A group is a pair of words, so that held-out rows show how new words fare."""
    random = Random(0)
    sources = _sentences(data, random)
    named = filter(None, (near_name(text, random) for text in sources[1]))
    names = [Row(old, new, 0, old) for old, new, _ in islice(named, _NEAR_NAMES)]
    return names + _swaps("related", sources, random) + _swaps("synonyms", sources, random)


def near_synonym_swaps(data: Path) -> list[Row]:
    random = Random(0)
    return _swaps("near_synonyms", _sentences(data, random), random)


def _sentences(data: Path, random: Random) -> list[list[str]]:
    """Legal ones, and others."""
    fields = read_fields(data, read_trees(data / "ud/en_ewt-ud-train.conllu.gz"))
    legal = legal_sentences(data) + fields.pop("terms of service")
    general = [one for texts in fields.values() for one in texts]
    return [random.sample(texts, len(texts)) for texts in (legal, general)]


def _swaps(kind: str, sources: list[list[str]], random: Random) -> list[Row]:
    pairs = tomllib.loads(Path(__file__).with_name("word_pairs.toml").read_text(encoding="utf-8"))[kind]
    return [
        Row(old, new, int(kind == "synonyms"), pair)
        for pair in map(str.strip, pairs.split(","))
        for old, new in _replaced(pair, sources, random)
    ]


def _replaced(pair: str, sources: list[list[str]], random: Random) -> Iterator[tuple[str, str]]:
    """Legal and other sentences, as evenly as they have the word."""
    word, other = pair.split("/")
    pattern = re.compile(rf"(?:(?<= )(an?) |(?<= )){word}(?![\w'-])")
    article = "an " if other[0] in "aeiou" else "a "
    found = [[text for text in texts if word in text and pattern.search(text)] for texts in sources]
    drawn = [text for texts in found for text in random.sample(texts, min(len(texts), _SENTENCES_PER_PAIR))]
    for text in random.sample(drawn, min(len(drawn), _SENTENCES_PER_PAIR)):
        yield text, pattern.sub(lambda match: (article if match[1] else "") + other, text, count=1)
