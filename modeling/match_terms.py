"""A text as terms: words, set phrases and whole quantities, each with a key that its other spellings share."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

from .graph import Span
from .match_lexicon import Lexicon
from .match_quantities import DATE, DATE_WORDS, FIRST_WORDS, Quantity, read_date, read_quantity, starts_with_digit
from .match_tokens import Tokens, tokenise

WORDS = frozenset(["word", "name"])
CONTENT = WORDS | {"quantity"}
_QUANTITY_WORDS = FIRST_WORDS | DATE_WORDS
_LIST_MARKER = re.compile(r"(?:\((?:[a-z]|[ivx]{2,4}|[0-9]{1,2})\)|(?:[a-z]|[0-9]{1,2})[.)])(?=[ \t]+[^\W\d])")
_OPENERS = frozenset(["", *".!?:\"'(*#-•“["])
_LONGEST_WORD = 60

_Phrase = tuple[str, str, int]  # its group, its key, and where it ends

_TENSES = dict.fromkeys("am is are has have do does".split(), "present") | dict.fromkeys(
    "was were had did".split(), "past"
)
_ADVERB = re.compile("(?<!p)(?<!^re)ly$")
_FARTHEST_AGENT = 12  # terms after its verb


@dataclass(slots=True)
class Term:
    start: int
    end: int
    group: str  # one of `CONTENT`, a group of function words, or "punctuation"
    key: str
    written: str  # white space aside
    cased: str  # with plain typography
    word: str  # without case, too
    lexicon: Lexicon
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
        return self.lexicon.is_inflected(word) and word not in self.lexicon.irregular_plurals


def read_terms(lexicon: Lexicon, *texts: str) -> list[list[Term]]:
    """Texts are read together, so that "data set" is one term wherever one of them has "dataset"."""
    tokenised = [tokenise(text, lexicon) for text in texts]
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
        phrase = _read_phrase(tokens, index)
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
        terms.append(Term(start, stop, group, key, written, cased, word, tokens.lexicon, quantity, opens))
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


def _read_phrase(tokens: Tokens, index: int) -> _Phrase | None:
    words, lexicon = tokens.words, tokens.lexicon
    for end in range(index + lexicon.longest_phrase.get(words[index], 0), index, -1):
        if found := lexicon.function_words.get(tuple(words[index:end])):
            return *found, end
    return None


def _read_bounded(tokens: Tokens, index: int, phrase: _Phrase | None) -> tuple[Quantity, int] | None:
    words, lexicon, bound, start = tokens.words, tokens.lexicon, "", index
    if phrase and phrase[0] == "bound":
        _, bound, start = phrase
    elif words[index] in lexicon.bounds_before:
        bound, start = lexicon.bounds_before[words[index]], index + 1
    elif words[index] == "up" and words[index + 1] == "to":
        bound, start = "at most", index + 2
    if not (words[start] in _QUANTITY_WORDS or words[start] in lexicon.currencies or starts_with_digit(words[start])):
        return None
    if not (found := read_date(tokens, start) or read_quantity(tokens, start)):
        return None
    quantity, end = found
    if not bound and quantity.unit != DATE and words[end] == "or" and words[end + 1] in lexicon.bounds_after:
        bound, end = lexicon.bounds_after[words[end + 1]], end + 2
    return quantity._replace(bound=bound), end


def _read_word(tokens: Tokens, index: int, phrase: _Phrase | None, opens: bool, vocabulary: set[str]) -> _Phrase:
    words, cased, end = tokens.words, tokens.cased[index], index + 1
    word, lexicon = words[index], tokens.lexicon
    is_hyphenated = words[end] == "-" and tokens.touches_previous(end + 1)
    second = words[end + is_hyphenated]
    can_join = is_hyphenated or lexicon.longest_phrase.keys().isdisjoint((word, second)) or word == "non"
    if can_join and word.isalpha() and second.isalpha() and (word + second in vocabulary or word == "non"):
        word, end = word + second, end + is_hyphenated + 1
    elif word == "no" and words[end] == "." and words[end + 1].isdigit():
        return "word", "number", end + 1
    elif phrase and not _is_name_among_function_words(tokens, index, opens):
        return phrase
    if len(word) == 1 and unicodedata.category(word)[0] in "PC" and word not in "%‰§@":
        return "punctuation", word, end
    is_name = cased != cased.lower() and not (opens and cased[1:] == cased[1:].lower())
    key = lexicon.word_key(word) if len(word) <= _LONGEST_WORD else word
    if lexicon.is_function_word(key):  # "cans" is not the modal
        key += "*"
    return "name" if is_name else "word", key, end


def _is_name_among_function_words(tokens: Tokens, index: int, opens: bool) -> bool:
    """As in "Exhibit A" and "the US"."""
    cased, before = tokens.cased[index], tokens.cased[index - 1]
    if cased in ("A", "I"):
        return not opens and before.istitle() and before.lower() not in tokens.lexicon.longest_phrase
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


def mark_verbs(terms: list[Term]) -> None:
    chain: list[Term] = []  # the auxiliaries so far, with the negations and adverbs among them
    for term in terms:
        if term.group in ("auxiliary", "modal") or term.word == "to":
            chain = [term] if term.word == "to" else [*chain[-4:], term]
            term.tense = _TENSES.get(term.word, "") if len(chain) == 1 else ""
        elif chain and (term.group == "negation" or term.key == "also" or _ADVERB.search(term.word)):
            chain = [*chain[-4:], term]
        else:
            if term.group == "word":
                _mark_verb(term, chain)
            chain = []


def _mark_verb(term: Term, chain: list[Term]) -> None:
    term.auxiliaries = len(chain)
    if not chain:
        term.tense = "past" if term.is_past_form else "" if term.word.endswith("ing") else "present"
        return
    is_perfect = chain[0].tense and chain[0].key == "have" and (term.is_past_form or chain[-1].word == "been")
    term.tense = "past" if is_perfect else chain[0].tense
    term.is_passive = term.is_past_form and any(auxiliary.key == "be" for auxiliary in chain)


def turns_voice(terms: Sequence[Term], verb: int, other_terms: Sequence[Term], partner: int) -> bool:
    """Whether a verb is passive with an agent here, and active in the other text."""
    if not terms[verb].is_passive or other_terms[partner].is_passive or terms[verb].key != other_terms[partner].key:
        return False
    is_participle = any(term.word == "by" for term in other_terms[partner + 1 : partner + 2])  # "a fee paid by Ann"
    return not is_participle and agent_of(terms, verb) is not None


def agent_of(terms: Sequence[Term], verb: int) -> Term | None:
    """The first word after a passive's "by"."""
    following = dropwhile(lambda term: term.word != "by", terms[verb + 1 : verb + _FARTHEST_AGENT])
    agent = next((term for term in following if term.group in (*CONTENT, "pronoun")), None)
    return None if agent is None or agent.quantity else agent
