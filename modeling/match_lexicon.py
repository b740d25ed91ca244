"""A model's English word lists and unit tables, and what they say of a word: its key, its senses and its opposites.

The lists are data, and are saved in a model's config, so a new lexicon moves no saved model's logits. In a list, words
that stand together can mean the same, and a bar parts those that exclude each other. A model wrote the `senses`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError

NEWEST_LEXICON = "1"  # the file lexicon-1.json. One that a release has had never changes.
_PLURAL = re.compile(r"(?<=..[^su])s$")
_TENSE = re.compile(r"(.*[aeiouy].*?)(?:(?<!e)ed|ing)")
# In one short syllable a final "e" makes another word: "not" and "note", "Jan" and "Jane".
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_NEGATING = re.compile(
    r"(?:non|anti|un|dis|in(?![lrmpb])|im(?=[mpb])|il(?=l)|ir(?=r)|ab(?=norm)|a(?=typ|sym|syn))(.{3,})"
)
_AGENT_AND_PATIENT = [re.compile("(.{3,})[eo]rs?"), re.compile("(.{3,})ees?")]  # lessor and lessee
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
_CACHED_WORDS = 50_000

Lists = Mapping[str, Any]
Sense = tuple[str, int]  # what a word is about, and which pole of it


class Unit(NamedTuple):
    base: str = ""
    factor: Fraction = Fraction(1)


class Lexicon:
    def __init__(self, lists: Lists) -> None:
        def words(name: str) -> frozenset[str]:
            return frozenset(lists[name].split())

        def by_word(name: str) -> dict[str, str]:
            return {word: key for key, line in lists[name].items() for word in line.split()}

        self.word_key = lru_cache(_CACHED_WORDS)(self._word_key)
        self.is_inflected = lru_cache(_CACHED_WORDS)(self._is_inflected)
        self._cached_senses = lru_cache(_CACHED_WORDS)(self._find_senses)
        self.negations, self.irregular_plurals = words("negations"), words("irregular_plurals")
        self._plain_forms = {form: line.split()[0] for line in lists["irregular_forms"] for form in line.split()}

        # Each phrase's group, and its key, which is the first phrase of its line.
        self.function_words = {
            tuple(phrase.split()): (group, line.split(",")[0])
            for group, lines in lists["function_words"].items()
            for line in lines
            for phrase in line.split(",")
        }
        self.longest_phrase = {phrase[0]: len(phrase) for phrase in sorted(self.function_words, key=len)}
        self.interchangeable = [set(line.split(", ")) for line in lists["interchangeable"]]
        self.determiners, self.doubting = words("determiners"), frozenset(map(self.word_key, words("doubting")))
        self.vague_prepositions, self.common_prepositions = words("vague_prepositions"), words("common_prepositions")
        self.significant_prepositions = words("significant_prepositions")

        self.switches, self.opposed_prepositions = (
            _poles(lists.get(name, [])) for name in ("switches", "opposed_prepositions")
        )
        self.switching_verbs, self.asking_words = (
            frozenset(map(self.word_key, lists.get(name, "").split())) for name in ("switching_verbs", "asking_words")
        )
        self.question_words = frozenset(lists.get("question_words", "").split())

        self._not_negated = frozenset(map(self.word_key, words("not_negated")))
        self._opposed_affixes = [
            [re.compile(f"(?:{'|'.join(map(re.escape, pole.split()))})(.{{3,}})") for pole in line.split("|")]
            for line in lists["opposed_prefixes"]
        ]
        self._senses: dict[str, list[Sense]] = defaultdict(list)
        for number, line in enumerate(lists["senses"]):
            for pole, synonyms in enumerate(line.split("|")):
                for word in synonyms.split():
                    self._senses[self.word_key(word)].append((f"sense {number}", pole))

        self.bounds_before, self.bounds_after = by_word("bounds_before"), by_word("bounds_after")  # beside a number
        self.numbered_parts, self.currencies = words("numbered_parts"), words("currencies")
        self.money_scales: Mapping[str, int] = lists["money_scales"]
        self.unit_symbols, self.unit_names = _unit_tables(lists)
        self.rates = {word: self.unit_names[name] for word, name in lists["rates"].items()}

    def _word_key(self, word: str) -> str:
        """The same for "chase", "chases", "Chased" and "chasing". It need not be a word itself.

        Only inflection is undone. Words that are merely alike, such as "employer" and "employee", must stay apart.
        """
        word = self._uninflected(spelling(word))
        if not word.rpartition("-")[2].isalpha() or word in self.negations:
            return word
        if len(word) > 2 and word.endswith("e") and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
            word = word[:-1]
        if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "aeiou":
            word = word[:-1]
        return re.sub(r"(?<=.[^aeiou])y$", "i", word)

    def _is_inflected(self, word: str) -> bool:
        return self._uninflected(spelling(word)) != spelling(word)

    def _uninflected(self, word: str) -> str:
        """Its end may not be the base form's: that of "chased" could as well be "chas"."""
        start, hyphen, last = word.rpartition("-")
        if last in self._plain_forms:
            return start + hyphen + self._plain_forms[last]
        if not last.isalpha() or len(last) > _LONGEST_WORD or last in self.negations:
            return word
        last = _PLURAL.sub("", last)
        if found := _TENSE.fullmatch(last):
            last = found[1] + "e" if _SHORT_SYLLABLE.fullmatch(found[1]) else found[1]
        return start + hyphen + last

    def identities(self, words: Sequence[str]) -> list[str]:
        """Each word's key, except that base forms which only share one, such as "Daniel" and "Danielle", stay apart."""
        base_forms = defaultdict(set)
        for word in words:
            if not self.is_inflected(word):
                base_forms[self.word_key(word)].add(spelling(word))
        return [
            key if len(base_forms[key]) < 2 or self.is_inflected(word) else spelling(word)
            for word, key in zip(words, map(self.word_key, words), strict=True)
        ]

    def is_function_word(self, word: str) -> bool:
        return (word,) in self.function_words

    def senses_of(self, word: str) -> tuple[Sense, ...]:
        return self._cached_senses(word) if len(word) <= _LONGEST_WORD else ()

    def _find_senses(self, word: str) -> tuple[Sense, ...]:
        key = self.word_key(word)
        senses = [(f"root {key}", 0), *self._senses.get(key, [])]
        if (found := _NEGATING.fullmatch(word)) and key not in self._not_negated:
            senses.append((f"root {self.word_key(found[1])}", 1))
        if found := re.fullmatch("(.{3,})(less|ful)(ly)?", word):
            senses.append((f"root {self.word_key(found[1])}", int(found[2] == "less")))
        for number, poles in enumerate([*self._opposed_affixes, _AGENT_AND_PATIENT]):
            for pole, affix in enumerate(poles):
                if found := affix.fullmatch(word):
                    senses.append((f"affix {number} {self.word_key(found[1])}", pole))
        return tuple(senses)

    def relation_of(self, one: str, other: str) -> str:
        """One of "negated", "opposite", "synonym" and "spelling", or nothing."""
        shared = {
            (topic.split()[0], pole == other_pole)
            for topic, pole in self.senses_of(one)
            for other_topic, other_pole in self.senses_of(other)
            if topic == other_topic
        }
        if ("root", False) in shared:
            return "negated"
        if ("sense", True) in shared:
            return "synonym"
        if ("sense", False) in shared or ("affix", False) in shared:
            return "opposite"
        return "spelling" if are_spellings(one, other) else ""

    def are_different_symbols(self, one: str, other: str) -> bool:
        symbols = self.unit_symbols
        return min(len(one), len(other)) > 1 and one in symbols and other in symbols and symbols[one] != symbols[other]


def _poles(lines: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Each word's line, and its side of the bar."""
    return {
        word: (number, pole)
        for number, line in enumerate(lines)
        for pole, words in enumerate(line.split("|"))
        for word in words.split()
    }


def word_lists(saved: Lists | str | None) -> Lists:
    """From a config's `lexicon`: the lists themselves, the name of bundled ones, or `None` for the newest."""
    return _bundled_lists(saved or NEWEST_LEXICON) if saved is None or isinstance(saved, str) else saved


def load_lexicon(saved: Lists | str | None = None) -> Lexicon:
    return _bundled(saved) if saved is None or isinstance(saved, str) else _from_json(json.dumps(saved))


def _bundled_lists(name: str) -> Lists:
    path = Path(__file__).with_name(f"lexicon-{Path(name).name}.json")
    if not path.is_file():
        raise InputError(f"this code has no lexicon {name!r}: install or upgrade sift_hf, and load the model with that")
    return json.loads(path.read_text(encoding="utf-8"))


@cache
def _bundled(name: str | None) -> Lexicon:
    return Lexicon(word_lists(name))


@lru_cache(maxsize=8)
def _from_json(lists: str) -> Lexicon:
    return Lexicon(json.loads(lists))


def _unit_tables(lists: Lists) -> tuple[dict[str, Unit], dict[str, Unit]]:
    """Symbols, which keep their case since mW is not MW, and names. In a name, an underscore joins two tokens."""
    symbols: dict[str, Unit] = {}
    names: dict[str, Unit] = {}
    for base, *spellings in map(str.split, lists["metric_units"]):
        for symbol, name, power in [("", "", "0"), *map(str.split, lists["metric_prefixes"])]:
            symbols[symbol + base] = unit = Unit(base, Fraction(10) ** int(power))
            names |= {name + spelt: unit for spelt in spellings}
    symbols |= {alias: symbols[symbol] for alias, symbol in lists["symbol_aliases"].items()}
    for symbol in lists["not_symbols"].split():
        del symbols[symbol]
    for base, factor, *spellings in map(str.split, lists["other_units"]):
        names |= dict.fromkeys(spellings, Unit(base, Fraction(factor)))
    return symbols, {f"{name}s": unit for name, unit in names.items() if len(name) > 1} | names


def spelling(word: str) -> str:
    """Without case, and without the stop that an initial takes with it at the end of a sentence."""
    return word if word == "US" else word.casefold().replace("’", "'").rstrip(".") or word  # "US" is not "us"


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
