"""A text as terms: words, set phrases and whole quantities, each with a key that its other spellings share."""

import re
import unicodedata
from dataclasses import dataclass

from .graph import Span
from .match_dates import DATE, DATE_WORDS, read_date
from .match_function_words import FUNCTION_WORDS, LONGEST_PHRASE
from .match_numbers import FIRST_WORDS, Quantity, read_quantity, starts_with_digit
from .match_tokens import Tokens, tokenise
from .match_word_forms import is_inflected, word_key

WORDS = frozenset(["word", "name"])
CONTENT = WORDS | {"quantity"}
# These are bounds only beside a number.
_BOUNDS_BEFORE = {
    **dict.fromkeys(["over", "above", "exceeding"], "more than"),
    **dict.fromkeys(["under", "below"], "less than"),
    **dict.fromkeys(["about", "around", "approximately", "roughly", "circa", "~", "≈"], "about"),
    **dict.fromkeys(["nearly", "almost"], "nearly"),
}
_BOUNDS_AFTER = {
    **dict.fromkeys(["more", "greater", "higher", "above", "over", "longer", "older"], "at least"),
    **dict.fromkeys(["less", "fewer", "lower", "below", "under", "shorter", "younger"], "at most"),
}
_QUANTITY_WORDS = FIRST_WORDS | DATE_WORDS
_LIST_MARKER = re.compile(r"(?:\((?:[a-z]|[ivx]{2,4}|[0-9]{1,2})\)|(?:[a-z]|[0-9]{1,2})[.)])(?=[ \t]+[^\W\d])")
_OPENERS = frozenset(["", *".!?:\"'(*#-•“["])
_IRREGULAR_PLURALS = frozenset("children feet men mice people teeth women".split())
_LONGEST_WORD = 60

_Phrase = tuple[str, str, int]  # its group, its key, and where it ends


@dataclass(slots=True)
class Term:
    start: int
    end: int
    group: str  # one of `CONTENT`, a group of function words, or "punctuation"
    key: str
    written: str  # white space aside
    cased: str  # with plain typography
    word: str  # without case, too
    quantity: Quantity | None = None
    opens_sentence: bool = False
    # `mark_verbs` sets the rest.
    auxiliaries: int = 0  # how many of the terms before it belong to it, as in "has not been paid"
    tense: str = ""  # "past" or "present", with its auxiliaries; none after a modal
    is_passive: bool = False

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def letters(self) -> str:
        """The same for "Data-set" and "dataset"."""
        return self.word.replace(" ", "").replace("-", "")

    @property
    def is_past_form(self) -> bool:
        word = self.word
        if self.group != "word" or len(word) > _LONGEST_WORD or word.endswith(("s", "ing")):
            return False
        return is_inflected(word) and word not in _IRREGULAR_PLURALS


def read_terms(*texts: str) -> list[list[Term]]:
    """Texts are read together, so that "data set" is one term wherever one of them has "dataset"."""
    tokenised = [tokenise(text) for text in texts]
    vocabulary = {word for tokens in tokenised for word in tokens.words}
    read = [_terms_of(text, tokens, vocabulary) for text, tokens in zip(texts, tokenised, strict=True)]
    names = {term.cased for terms in read for term in terms if term.group == "name"}
    for terms in read:
        _mark_opening_names(terms, names)
    return read


def _terms_of(text: str, tokens: Tokens, vocabulary: set[str]) -> list[Term]:
    terms: list[Term] = []
    index = 0
    while index < len(tokens.starts):
        opens = not terms or (terms[-1].group == "punctuation" and terms[-1].key in _OPENERS)
        quantity = None
        phrase = _read_phrase(tokens.words, index)
        if end := _list_marker_end(tokens, index):
            group, key = "punctuation", "•"
        elif found := _read_bounded(tokens, index, phrase):
            quantity, end = found
            group, key = "quantity", " ".join([quantity.bound, *map(str, quantity.amounts), quantity.unit.base])
        else:
            group, key, end = _read_word(tokens, index, phrase, opens, vocabulary)
        start, stop = tokens.starts[index], tokens.ends[end - 1]
        written, cased, word = text[start:stop], tokens.cased[index], tokens.words[index]
        if end > index + 1:
            written, cased, word = map(" ".join, (written.split(), tokens.cased[index:end], tokens.words[index:end]))
        terms.append(Term(start, stop, group, key, written, cased, word, quantity, opens))
        index = end
    return terms


def _list_marker_end(tokens: Tokens, index: int) -> int | None:
    words = tokens.words
    before = index - 1 - (words[index - 1] in ("and", "or"))
    if words[before] not in ("", ":", ";", ".") or not _LIST_MARKER.match(tokens.text, tokens.starts[index]):
        return None
    if words[index] == "(":
        return index + 3
    return index + 2 if tokens.starts_line(index) else None


def _read_phrase(words: list[str], index: int) -> _Phrase | None:
    for end in range(index + LONGEST_PHRASE.get(words[index], 0), index, -1):
        if found := FUNCTION_WORDS.get(tuple(words[index:end])):
            return *found, end
    return None


def _read_bounded(tokens: Tokens, index: int, phrase: _Phrase | None) -> tuple[Quantity, int] | None:
    words, bound, start = tokens.words, "", index
    if phrase and phrase[0] == "bound":
        _, bound, start = phrase
    elif words[index] in _BOUNDS_BEFORE:
        bound, start = _BOUNDS_BEFORE[words[index]], index + 1
    elif words[index] == "up" and words[index + 1] == "to":
        bound, start = "at most", index + 2
    if words[start] not in _QUANTITY_WORDS and not starts_with_digit(words[start]):
        return None
    if not (found := read_date(tokens, start) or read_quantity(tokens, start)):
        return None
    quantity, end = found
    if not bound and quantity.unit != DATE and words[end] == "or" and words[end + 1] in _BOUNDS_AFTER:
        bound, end = _BOUNDS_AFTER[words[end + 1]], end + 2
    return quantity._replace(bound=bound), end


def _read_word(tokens: Tokens, index: int, phrase: _Phrase | None, opens: bool, vocabulary: set[str]) -> _Phrase:
    words, cased, end = tokens.words, tokens.cased[index], index + 1
    word = words[index]
    is_hyphenated = words[end] == "-" and tokens.touches_previous(end + 1)
    second = words[end + is_hyphenated]
    can_join = is_hyphenated or (word not in LONGEST_PHRASE and second not in LONGEST_PHRASE) or word == "non"
    if can_join and word.isalpha() and second.isalpha() and (word + second in vocabulary or word == "non"):
        word, end = word + second, end + is_hyphenated + 1
    elif word == "no" and words[end] == "." and words[end + 1].isdigit():
        return "word", "number", end + 1
    elif phrase and not _is_name_among_function_words(tokens, index, opens):
        return phrase
    if len(word) == 1 and unicodedata.category(word)[0] in "PC" and word not in "%‰§@":
        return "punctuation", word, end
    is_name = cased != cased.lower() and not (opens and cased[1:] == cased[1:].lower())
    key = word_key(word) if len(word) <= _LONGEST_WORD else word
    if (key,) in FUNCTION_WORDS:  # "cans" is not the modal
        key += "*"
    return "name" if is_name else "word", key, end


def _is_name_among_function_words(tokens: Tokens, index: int, opens: bool) -> bool:
    """As in "Exhibit A" and "the US"."""
    cased, before = tokens.cased[index], tokens.cased[index - 1]
    if cased in ("A", "I"):
        return not opens and before.istitle() and before.lower() not in LONGEST_PHRASE
    if cased == "Will":
        return before.islower()
    return cased in ("US", "IT", "WHO") and not before.isupper()


def _mark_opening_names(terms: list[Term], names: set[str]) -> None:
    """A capital says nothing at the start of a sentence. What follows the word does."""
    for term, following, third in zip(terms, terms[1:], terms[2:] + terms[-1:], strict=False):
        if term.opens_sentence and term.group == "word" and term.cased.istitle():
            has_object = following.word.endswith("s") and (
                third.group in ("name", "pronoun") or third.key in ("the", "a")
            )
            is_subject = following.group in ("modal", "auxiliary") or following.is_past_form or has_object
            is_plain = not term.word.endswith(("s", "ed", "ing", "ly", "tion", "ment"))
            if term.cased in names or (
                is_plain and (is_subject or following.group == "name" or following.word == "'s")
            ):
                term.group = "name"
