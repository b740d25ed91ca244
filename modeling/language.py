"""Tell text that is not English, with no library, so that a pipeline and an export can too."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

NOT_ENGLISH = "The model knows only English, so its scores for other languages mean little."
REFUSAL = "it is not English, which is all that the model knows. Pass any_language=True to have it judged anyway"
_ENGLISH_ENCODERS = "nli-deberta-v3-xsmall roberta-base roberta-large roberta-large-mnli distilroberta-base".split()
# Frequent words that are rare on the other side. Neither list moves a score.
_ENGLISH = frozenset(
    """the of and it that this these those with from not are were been being have does did would could should shall must
    can which who what when where how why they them their you your she his our its there than then but because about
    into after before between any some each every only both such without until unless""".split()
)
_FOREIGN = frozenset(
    """der das und ist nicht ein eine einen einem dem den des ich sie wir ihr auf aus mit von zu für wird werden sind
    kein keine wie kann muss darf oder wenn im auch nach bei sich haben habe mein meine diese
    le la les un une est sont ne pas je il elle nous vous du au aux dans sur avec que qui ce cette et ou peut doit mon
    en el los las una es está están por para con del se su sus como cómo qué puede debe muy pero más tiene mi yo hay
    é não uma um os da dos das em são você pode deve foi ao com è non che di gli della sono può questo ha
    het een niet van zijn geen ik wij voor naar moet deze och är inte att ett jag på og er ikke jeg til det
    nie jest się na że czy jak není jsou byl ve bir bu değil için ile mi yang tidak dan ini itu saya adalah dengan
    este și nu sunt ei ole ja että nem egy az và không là của""".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\0-\u02ff\u1e00-\u1eff]+")
_SAMPLE_CHARACTERS = 2000


def knows_only_english(config: Any) -> bool:
    """By its encoder, or for a matcher by its graphs. Of other encoders nothing is known."""
    if config.has_encoder or config.is_judge:
        return str(config.base_model).rpartition("/")[2] in _ENGLISH_ENCODERS
    return config.formalism == "dm"


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text[:_SAMPLE_CHARACTERS]))


def has_english_words(words: Sequence[str]) -> bool:
    return sum(word.lower() in _ENGLISH for word in words) > len(words) / 15


def without_names(words: Sequence[str]) -> list[str]:
    """In lower case. A capital inside a text marks a name, as in "Los Angeles", unless there is nothing else."""
    is_shouted = len(words) > 3 and "".join(words).isupper()
    return [
        word.lower()
        for index, word in enumerate(words)
        if is_shouted or word.islower() or (index == 0 and word.istitle())
    ]


def is_foreign(text: str) -> bool:
    """Only where that is clear: by its script, or by the frequent words of some twenty languages."""
    words = words_of(text)
    in_other_scripts = "".join(_OTHER_SCRIPT.findall(" ".join(words)))
    if 2 * len(in_other_scripts) > len("".join(words)) and _other_script_words(" ".join(words)):
        return True
    plain = set(without_names(words))
    return len(plain & _FOREIGN) > max(1, 2 * len(plain & _ENGLISH))


def adds_foreign_words(first: str, second: str) -> bool:
    """Whether the second text has a word in another script that the first lacks."""
    return not second.isascii() and not _other_script_words(second) <= _other_script_words(first)


def are_copies(texts: Sequence[str]) -> bool:
    """A text agrees with itself in any language."""
    return len(texts) == 2 and texts[0] == texts[1]


def is_unreadable(texts: Sequence[str]) -> bool:
    """For one text, or the two of a pair."""
    return any(map(is_foreign, texts)) or adds_foreign_words(texts[0], texts[-1])


def _other_script_words(text: str) -> set[str]:
    """A Greek letter alone is a symbol."""
    found = _OTHER_SCRIPT.findall(unicodedata.normalize("NFKC", text))
    return {word for word in found if len(word) > 1 or not "\u0370" <= word <= "\u03ff"}
