"""How two different English words are related: by the lexicon, by an affix, or as spellings of one word."""

import re
from collections import defaultdict
from functools import lru_cache

from .match_lexicon import SENSES
from .match_word_forms import word_key

_NEGATING = re.compile(
    r"(?:non|anti|un|dis|in(?![lrmpb])|im(?=[mpb])|il(?=l)|ir(?=r)|ab(?=norm)|a(?=typ|sym|syn))(.{3,})"
)
_NOT_NEGATED = frozenset(
    word_key(word)
    for word in """inflammable invaluable income inform inside insure intake intend intense invest invoice incite
    indeed infamous indifferent incorporate incur inhabit input import impart impress improve impact implant impose
    discover discount discourse dismiss display dispose disposition dissolve distribute disease unless unit""".split()
)
_OPPOSED_PREFIXES = "in/im|ex in/en|de in|out over|under up|down pre|post hyper|hypo max|min inter|intra micro|macro"
_OPPOSED_AFFIXES = [
    *(
        [re.compile(rf"(?:{pole.replace('/', '|')})(.{{3,}})") for pole in poles.split("|")]
        for poles in _OPPOSED_PREFIXES.split()
    ),
    [re.compile("(.{3,})[eo]rs?"), re.compile("(.{3,})ees?")],  # lessor and lessee
]
_BRITISH = [
    (re.compile(british), american)
    for british, american in [
        ("(?<=...)our", "or"),
        ("(?<=..[iy])s(?=e|ing|ation)", "z"),
        ("(?<=..[tb])re(?=s?$)", "er"),
        ("(?<=..en)c(?=e)", "s"),
        ("(?<=..)ogue", "og"),
        ("(?<=.)[ao]e(?=..)", "e"),
        ("(?<=..)mme$", "m"),
    ]
]
_LONGEST_WORD = 40
_SHORTEST_MISSPELT = 6  # among shorter words, one letter makes another word too often

Sense = tuple[str, int]  # what a word is about, and which pole of it


def _lexicon() -> dict[str, list[Sense]]:
    senses = defaultdict(list)
    for number, entry in enumerate(SENSES.split(";")):
        for pole, words in enumerate(entry.split("|")):
            for word in words.split():
                senses[word_key(word)].append((f"sense {number}", pole))
    return dict(senses)


_LEXICON = _lexicon()


def senses_of(word: str) -> tuple[Sense, ...]:
    return _senses_of(word) if len(word) <= _LONGEST_WORD else ()


@lru_cache(maxsize=50_000)
def _senses_of(word: str) -> tuple[Sense, ...]:
    key = word_key(word)
    senses = [(f"root {key}", 0), *_LEXICON.get(key, [])]
    if (found := _NEGATING.fullmatch(word)) and key not in _NOT_NEGATED:
        senses.append((f"root {word_key(found[1])}", 1))
    if found := re.fullmatch("(.{3,})(less|ful)(ly)?", word):
        senses.append((f"root {word_key(found[1])}", int(found[2] == "less")))
    for number, poles in enumerate(_OPPOSED_AFFIXES):
        for pole, affix in enumerate(poles):
            if found := affix.fullmatch(word):
                senses.append((f"affix {number} {word_key(found[1])}", pole))
    return tuple(senses)


def relation_of(one: str, other: str) -> str:
    """One of "negated", "opposite", "synonym" and "spelling", or nothing."""
    shared = {
        (topic.split()[0], pole == other_pole)
        for topic, pole in senses_of(one)
        for other_topic, other_pole in senses_of(other)
        if topic == other_topic
    }
    if ("root", False) in shared:
        return "negated"
    if ("sense", True) in shared:
        return "synonym"
    if ("sense", False) in shared or ("affix", False) in shared:
        return "opposite"
    return "spelling" if are_spellings(one, other) else ""


def are_spellings(one: str, other: str) -> bool:
    """British and American, or a slip inside a long word: a letter left out, two turned round, or a wrong vowel."""
    short, long = sorted((one, other), key=len)
    if one[0] != other[0] or len(long) > min(_LONGEST_WORD, len(short) + 2) or not (one + other).isascii():
        return False
    if not (one + other).isalpha():
        return False
    if _american(one) == _american(other):
        return True
    at = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    if len(long) < _SHORTEST_MISSPELT or at >= len(long) - 1:
        return False
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    is_turned = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return is_turned or (short[at] in "aeiou" and long[at] in "aeiou" and short[at + 1 :] == long[at + 1 :])


def _american(word: str) -> str:
    for british, american in _BRITISH:
        word = british.sub(american, word)
    return word
