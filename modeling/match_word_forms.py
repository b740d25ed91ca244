"""One key for all inflections of an English word.

Only inflection is undone. Words that are merely alike, such as "employer" and "employee" or "Monday" and "Tuesday",
must stay apart, because a change between them is what a reader of two contracts is looking for.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

_IRREGULAR = """
    be/am/is/are/was/were/been/being have/has/had/having do/does/did/done/doing go/goes/went/gone/going
    arise/arose/arisen awake/awoke/awoken bear/bore/born/borne beat/beaten become/became begin/began/begun bend/bent
    bind/bound bite/bit/bitten bleed/bled blow/blew/blown break/broke/broken breed/bred bring/brought build/built
    burn/burnt buy/bought catch/caught choose/chose/chosen come/came deal/dealt die/died/dies/dying dig/dug
    draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt
    fight/fought find/found flee/fled fly/flew/flown forbid/forbade/forbidden forget/forgot/forgotten
    forgive/forgave/forgiven freeze/froze/frozen get/got/gotten give/gave/given grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lay/laid lead/led learn/learnt leave/left lend/lent
    lie/lied/lies/lain/lying light/lit lose/lost make/made mean/meant meet/met mislead/misled mistake/mistook/mistaken
    overcome/overcame oversee/oversaw/overseen overtake/overtook/overtaken overthrow/overthrew/overthrown pay/paid
    prove/proven rebuild/rebuilt repay/repaid rewrite/rewrote/rewritten ride/rode/ridden ring/rang/rung
    rise/rose/risen run/ran say/said see/saw/seen seek/sought sell/sold send/sent sew/sewn shake/shook/shaken
    shoot/shot show/shown shrink/shrank/shrunk sing/sang/sung sink/sank/sunk sit/sat slay/slew/slain sleep/slept
    slide/slid speak/spoke/spoken spend/spent spin/spun stand/stood steal/stole/stolen stick/stuck sting/stung
    strike/struck swear/swore/sworn sweep/swept swim/swam/swum swing/swung take/took/taken teach/taught tear/tore/torn
    tell/told think/thought throw/threw/thrown tie/tied/ties/tying understand/understood
    undertake/undertook/undertaken uphold/upheld wake/woke/woken wear/wore/worn weave/wove/woven win/won
    withdraw/withdrew/withdrawn withhold/withheld write/wrote/written agree/agreed free/freed guarantee/guaranteed
    disagree/disagreed embed/embedded bus/buses gas/gases menu/menus news evening
    child/children foot/feet man/men mouse/mice person/people tooth/teeth wife/wives woman/women
    i/me we/us he/him she/her they/them who/whom a/an not/n't can/ca will/wo
"""
_PLAIN_FORM = {form: group.partition("/")[0] for group in _IRREGULAR.split() for form in group.split("/")}
_NEGATIONS = frozenset("not no never none nobody nothing nowhere neither nor without".split())
_PLURAL = re.compile(r"(?<=..[^su])s$")
_TENSE = re.compile(r"(.*[aeiouy].*?)(?:(?<!e)ed|ing)")
# In one short syllable a final "e" makes another word: "not" and "note", "Jan" and "Jane".
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_LONGEST_WORD = 40


@lru_cache(maxsize=50_000)
def word_key(word: str) -> str:
    """The same for "chase", "chases", "Chased" and "chasing". It need not be a word itself."""
    word = _uninflected(spelling(word))
    if not word.rpartition("-")[2].isalpha() or word in _NEGATIONS:
        return word
    if len(word) > 2 and word.endswith("e") and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
        word = word[:-1]
    if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "aeiou":
        word = word[:-1]
    return re.sub(r"(?<=.[^aeiou])y$", "i", word)


def spelling(word: str) -> str:
    """Without case, and without the stop that an initial takes with it at the end of a sentence."""
    return word if word == "US" else word.casefold().replace("’", "'").rstrip(".") or word  # "US" is not "us"


@lru_cache(maxsize=50_000)
def is_inflected(word: str) -> bool:
    return _uninflected(spelling(word)) != spelling(word)


def _uninflected(word: str) -> str:
    """Its end may not be the base form's: that of "chased" could as well be "chas"."""
    start, hyphen, last = word.rpartition("-")
    if last in _PLAIN_FORM:
        return start + hyphen + _PLAIN_FORM[last]
    if not last.isalpha() or len(last) > _LONGEST_WORD or last in _NEGATIONS:
        return word
    return start + hyphen + _without_tense(_PLURAL.sub("", last))


def _without_tense(word: str) -> str:
    if not (found := _TENSE.fullmatch(word)):
        return word
    return found[1] + "e" if _SHORT_SYLLABLE.fullmatch(found[1]) else found[1]


def identities(words: Sequence[str]) -> list[str]:
    """Each word's key, except that base forms which only share one, such as "Daniel" and "Danielle", stay apart."""
    base_forms = defaultdict(set)
    for word in words:
        if not is_inflected(word):
            base_forms[word_key(word)].add(spelling(word))
    return [
        word_key(word) if len(base_forms[word_key(word)]) < 2 or is_inflected(word) else spelling(word)
        for word in words
    ]


def is_negation(key: str) -> bool:
    return key in _NEGATIONS
