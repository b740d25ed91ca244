"""Tell text that is not English, with a language identifier for what the frequent words leave open."""

from collections.abc import Sequence

from ..modeling.language import has_english_words, is_unreadable, without_names, words_of

_LEAST_LETTERS = 15  # on fewer, a name or a heading passes for any language
_LEAST_LEAD = 15.0  # of another language over English, in log-odds


def any_foreign(texts: Sequence[str]) -> bool:
    """For one text, or the two of a pair."""
    return is_unreadable(texts) or any(map(_is_identified_as_foreign, texts))


def _is_identified_as_foreign(text: str) -> bool:
    """The identifier takes half a second to load, so plain English does not reach it."""
    words = without_names(words_of(text))
    if sum(map(len, words)) < _LEAST_LETTERS or has_english_words(words_of(text)):
        return False
    import py3langid

    scores = dict(py3langid.rank(" ".join(words)))
    return max(scores.values()) - scores["en"] > _LEAST_LEAD
