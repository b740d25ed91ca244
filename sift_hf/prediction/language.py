"""Tell text that is not English. The bundled parser, the rules and the default encoders know no other language."""

import re
from collections.abc import Iterable

from ..modeling.match_function_words import FUNCTION_WORDS

NOT_ENGLISH = "The model knows only English, so its scores for other languages mean little."
_ENGLISH_ONLY = {words[0] for words in FUNCTION_WORDS if len(words) == 1 and len(words[0]) > 2} | {"of", "it"}
_ENGLISH_ONLY -= {"was", "will", "also", "has", "had", "her", "for", "under", "over", "via", "per", "all", "may"}
_WORD = re.compile(r"[^\W\d_]+")
_LEAST_LETTERS = 15  # of the Latin alphabet: on fewer, a name or a heading passes for any language
_LEAST_LEAD = 15.0  # of another language over English, in log-odds
_SAMPLE = 2000


def is_foreign(text: str) -> bool:
    """Only where that is clear. The identifier takes half a second to load, so plain English does not reach it."""
    words = _WORD.findall(text[:_SAMPLE].lower())
    letters = "".join(words)
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 2 > 0.5:
        return True
    if len(letters) < _LEAST_LETTERS or sum(word in _ENGLISH_ONLY for word in words) > len(words) / 15:
        return False
    import py3langid

    scores = dict(py3langid.rank(" ".join(words)))
    return max(scores.values()) - scores["en"] > _LEAST_LEAD


def any_foreign(texts: Iterable[str]) -> bool:
    return any(map(is_foreign, texts))
