"""Evidence for questions and titles: their content words as a set, whatever the wording around them.

It reads no graph, and each text only once, so it is quick enough for every candidate pair of a long list.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from .match_alignment import alignment_of
from .match_findings import Family, Finding, Kind, kinds_between
from .match_lexicon import Lexicon, are_spellings
from .match_pairing import Side
from .match_terms import CONTENT, Term, read_terms

_IDENTIFIER = re.compile(r"(?<![\w-])(?=[\w-]{0,40}\d)(?!\d+(?:st|nd|rd|th)\b)(?=[\w-]{0,40}[^\W\d])\w+(?:-\w+)*")
_MOST_COUNTED = 6
_MOST_UNMATCHED, _MOST_BESIDE_OPPOSITE = 10, 3  # in texts that differ more, numbers and opposites meet by chance
_FARTHEST_PARTICLE = 4  # terms after its verb
_SHORTEST_SLIP = 4

Pole = tuple[object, int]  # what has two sides, and the side


class _Text(NamedTuple):
    keywords: dict[str, Term]  # by key, in order
    spellings: set[str]  # each term, and each two that are neighbours as one word
    compounds: dict[str, set[str]]  # those that a keyword is half of
    poles: set[Pole]
    question_words: set[str]
    is_negated: bool


@lru_cache(maxsize=8)
def _read(text: str, lexicon: Lexicon) -> _Text:
    # "XR-200S" would be read as a name and 200 seconds.
    identifiers = {found.start(): re.sub("[-_]", "", found[0]).casefold() for found in _IDENTIFIER.finditer(text)}
    [terms] = read_terms(lexicon, _IDENTIFIER.sub(lambda found: "x" * len(found[0]), text))
    terms = [term for term in terms if term.group != "punctuation"]
    is_heading = sum(word[0].isupper() for word in text.split()) > max(2, 0.7 * len(text.split()))
    for before, term in zip([None, *terms], terms, strict=False):
        if term.start in identifiers:
            term.group, term.key, term.word = "quantity", identifiers[term.start], identifiers[term.start]
        elif term.group == "name" and is_heading:
            term.group = "word"
        elif term.group == "name" and before and before.group == "quantity" and before.end + 1 == term.start:
            term.group = "suffix"  # as in "S21 Ultra"
    content = [term for term in terms if term.group in (*CONTENT, "suffix") and term.word not in lexicon.question_words]
    keywords = {term.key: term for term in content if term.key not in lexicon.asking_words}
    compounds: dict[str, set[str]] = {key: set() for key in keywords}
    for pair in pairwise(terms):
        for term in pair:
            compounds.get(term.key, set()).add(pair[0].letters + pair[1].letters)
    return _Text(
        keywords,
        {term.letters for term in terms}.union(*compounds.values()),
        compounds,
        set(_poles(terms, lexicon)),
        {term.word for term in terms} & lexicon.question_words,
        any(term.group == "negation" for term in terms),
    )


def _poles(terms: list[Term], lexicon: Lexicon) -> Iterator[Pole]:
    """Of "turn it off" and "disable", and of "from Rome", which is set against "to Rome"."""
    for at, term in enumerate(terms):
        if term.word in lexicon.switches:
            before = {one.key for one in terms[max(at - _FARTHEST_PARTICLE, 0) : at]}
            if term.group != "preposition" or term is terms[-1] or before & lexicon.switching_verbs:
                yield lexicon.switches[term.word]
        if term.word in lexicon.opposed_prepositions:
            line, pole = lexicon.opposed_prepositions[term.word]
            if governed := next((one for one in terms[at + 1 : at + 4] if one.group in CONTENT), None):
                yield (line, governed.key), pole


def _lacking(own: _Text, other: _Text) -> list[Term]:
    words = {term.letters for term in other.keywords.values()}
    return [
        term
        for key, term in own.keywords.items()
        if not (key in other.keywords or term.letters in other.spellings or own.compounds[key] & words)
    ]


def _is_slip(one: Term, other: Term) -> bool:
    """In a short word, only a letter that is left out or two that are turned round."""
    short, long = sorted((one.word, other.word), key=len)
    if not (short + long).isalpha() or len(long) < _SHORTEST_SLIP or len(long) > len(short) + 2:
        return False
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    is_left_out = len(short) >= _SHORTEST_SLIP and short[at:] == long[at + 1 :]
    is_turned = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    is_mistyped = len(short) > _SHORTEST_SLIP + 1 and short[at + 1 :] == long[at + 1 :]
    return (at > 0 and (is_left_out or is_turned or is_mistyped)) or are_spellings(short, long)


def _find(side: Side) -> Iterator[Finding]:
    lexicon = side.own.lexicon
    own, other = _read(side.own.text, lexicon), _read(side.other.text, lexicon)
    ours, theirs = _lacking(own, other), _lacking(other, own)

    def finding(kind: Kind, terms: list[Term] | None = None, value: int = 1) -> Finding:
        span = (terms[0].start, terms[-1].end) if terms else (0, len(side.own.text))
        return Finding(kind, value=min(value, _MOST_COUNTED), span=span, other_span=(0, len(side.other.text)))

    if shared := len(own.keywords) - len(ours):
        yield finding(Kind.KEYWORD_SHARED, value=shared)
    if len(ours) + len(theirs) > _MOST_UNMATCHED:
        yield from [finding(Kind.KEYWORD_UNMATCHED, ours, len(ours))] if ours else []
        return
    related = [(one, two, _relation(one, two)) for one, two in product(ours, theirs)]
    if slips := [one for one, _, relation in related if relation == "spelling"]:
        yield finding(Kind.KEYWORD_MISSPELT, slips[:1])
    ours = [term for term in ours if not any(one is term and relation for one, _, relation in related)]
    theirs = [term for term in theirs if not any(two is term and relation for _, two, relation in related)]
    relations = {relation for *_, relation in related if len(ours) + len(theirs) <= _MOST_BESIDE_OPPOSITE}
    conflicts = list(_conflicts(side, own, other, relations))
    yield from map(finding, conflicts)
    yield from (finding(kind, ours) for kind in _other_things(ours, theirs))
    if ours:
        is_replaced = len(ours) == len(theirs) == 1
        kind = Kind.KEYWORD_REPLACED if is_replaced else Kind.KEYWORD_UNMATCHED if theirs else Kind.KEYWORD_ADDED
        yield finding(kind, ours, len(ours))
    rest = [term for term in ours + theirs if term.word not in lexicon.switches]
    if not rest and {Kind.DIRECTION_OPPOSED, Kind.KEYWORD_OPPOSED, Kind.NEGATION_UNMATCHED} & set(conflicts):
        yield finding(Kind.ONLY_POLARITY_DIFFERS)
    elif not (rest or conflicts):
        yield finding(Kind.KEYWORDS_SAME)


def _relation(one: Term, other: Term) -> str:
    if "quantity" in (one.group, other.group):
        return ""
    relation = one.lexicon.relation_of(one.word, other.word)
    if relation in ("", "spelling"):  # "Austria" is no slip for "Australia"
        return "spelling" if _is_slip(one, other) and not one.group == other.group == "name" else ""
    return relation


def _conflicts(side: Side, own: _Text, other: _Text, relations: set[str]) -> Iterator[Kind]:
    is_undone = "negated" in relations and own.is_negated != other.is_negated  # "not able", "unable"
    if {(what, 1 - pole) for what, pole in own.poles - other.poles} & (other.poles - own.poles):
        yield Kind.DIRECTION_OPPOSED
    elif "opposite" in relations or ("negated" in relations and not is_undone):
        yield Kind.KEYWORD_OPPOSED
    elif own.is_negated != other.is_negated and not is_undone:
        yield Kind.NEGATION_UNMATCHED
    if own.question_words and other.question_words and own.question_words.isdisjoint(other.question_words):
        yield Kind.OTHER_QUESTION_WORD
    in_order = [[key for key in one.keywords if key in two.keywords] for one, two in ((own, other), (other, own))]
    if in_order[0] != in_order[1] and any(shift.group != "moved" for shift in alignment_of(side).shifts):
        yield Kind.KEYWORDS_SWAPPED


def _other_things(ours: list[Term], theirs: list[Term]) -> Iterator[Kind]:
    groups, other_groups = {term.group for term in ours}, {term.group for term in theirs}
    if "suffix" in groups | other_groups or "quantity" in groups & other_groups:
        yield Kind.OTHER_IDENTIFIER
    elif "quantity" in groups:
        yield Kind.IDENTIFIER_UNMATCHED
    if "name" in groups & other_groups:
        yield Kind.OTHER_NAME


KEYWORDS = Family(
    "keywords", dict.fromkeys(kinds_between(Kind.KEYWORDS_SAME, Kind.OTHER_QUESTION_WORD), "keywords"), _find
)
