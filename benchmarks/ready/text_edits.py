"""Edits that need only the text. Each gives `None` where it does not apply."""

import calendar
import re
from collections.abc import Callable
from functools import partial
from random import Random

from .edits import CHANGED, KEPT, SAYS_LESS, SHIFTED, Edit, Effect

_SYNONYMS = """
big/large, small/little, begin/start, began/started, buy/purchase, bought/purchased, show/demonstrate,
shows/demonstrates, method/technique, methods/techniques, approach/strategy, get/obtain, help/assist, helped/assisted,
choose/select, chosen/selected, often/frequently, usually/typically, quickly/rapidly, main/principal, mainly/chiefly,
need/require, needs/requires, enough/sufficient, try/attempt, tried/attempted, film/movie, car/automobile, job/position,
people/individuals, children/kids, died/passed away, built/constructed, founded/established, famous/well-known,
important/significant, difficult/hard, problem/issue, problems/issues, area/region, entire/whole, however/nevertheless,
also/additionally, because/since, provide/supply, notify/inform, remove/take down, allows/lets,
located/situated, received/got, known as/called, country/nation, very/extremely, maybe/perhaps, seems/appears,
terminate/end, responsible/accountable, modify/alter, large/sizeable, happened/took place, find out/learn,
used/employed, propose/put forward, study/investigate, results/findings, type/kind, part/portion, sure/certain
"""
_SET_PHRASES = """
before/prior to, must/has to, shall/must, if/in the event that, if/provided that, in order to/to, can/is able to,
at least/no less than, at most/no more than, because of/due to, such as/like, many/a lot of, every/each, until/till,
more than/over, only/solely, for example/for instance, although/though, among/amongst, should/ought to
"""
_CONTRACTIONS = """
do not/don't, does not/doesn't, did not/didn't, is not/isn't, are not/aren't, was not/wasn't, cannot/can't,
will not/won't, it is/it's, I am/I'm, we are/we're, they are/they're, you are/you're, I will/I'll, we will/we'll,
have not/haven't, would not/wouldn't, there is/there's, What is/What's
"""
_OPPOSITES = """
increase/decrease, increased/decreased, high/low, higher/lower, large/small, largest/smallest, first/last, good/bad,
best/worst, more/less, early/late, won/lost, north/south, east/west, include/exclude, includes/excludes, buy/sell,
public/private, possible/impossible, likely/unlikely, known/unknown, able/unable, long/short, new/old, easy/hard,
positive/negative, accept/reject, started/ended, minimum/maximum, similar/different, strong/weak, agree/disagree
"""
_NEAR_WORDS = """
use/own, provide/sell, access/copy, modify/view, store/share, publish/submit, notify/consult, request/require,
written/directed, directed/produced, released/recorded, founded/managed, built/designed, won/entered, killed/injured,
elected/appointed, born/raised, studied/taught, played/coached, wrote/edited, announced/approved, signed/drafted,
city/county, company/charity, school/college, album/single, film/series, river/lake, president/chairman, war/battle,
account/profile, content/software, service/product, information/advice, agreement/policy, price/deposit, law/custom,
model/dataset, accuracy/speed, training/testing, results/methods, analysis/survey, patients/doctors, cause/effect,
national/regional, legal/financial, personal/technical, political/economic, medical/dental, commercial/residential,
significant/measurable, necessary/useful, similar/identical, likely/certain, good/adequate, serious/visible,
reduce/prevent, improve/maintain, show/suggest, propose/prove, support/fund, create/update, delete/archive, pay/invoice
"""
_MODALS = "must/may, shall/may, will/might, should/can, can/must, will/would, may/will, could/must"
_QUANTIFIERS = "all/some, all/most, every/one, many/few, always/sometimes, most/few, often/rarely, any/some, each/one"
_CONDITIONS = "if/unless, if/even if, if/only if, if/because, when/unless, including/excluding, with/without"
_TIMES = "before/after, until/since, during/after, is/was, are/were, has/had, will/did, today/tomorrow, Monday/Friday"
_UNITS = "days/weeks, years/months, hours/minutes, miles/kilometres, km/m, million/billion, feet/metres, dollars/euros"
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve".split()
_NAMES = "Okafor, Lindqvist, Marta Silva, Brighton, Peru, Nakamura, Halden Group, Lyon, Priya, Northwind".split(", ")
_NOUNS = "budget river contract engine teacher licence market signal museum payment sample bridge network".split()
_MONTHS = list(calendar.month_name)[1:]
_MONTH = "|".join(_MONTHS)
_NAME = rf"(?<=[a-z,] )(?!(?:{_MONTH})\b)[A-Z][a-z]+(?: [A-Z][a-z]+)*(?![\w-])"
_NUMBER = r"(?<![\w.,/:-])\d+(?![\w/:-]|[.,]\d)"
_AUXILIARY = r"\b(?:is|are|was|were|will|can|must|should|may|would|could|shall)\b(?! not|n't|'t| never| no\b)"

Editor = Callable[[str, Random], Edit | None]


def _rewrite(
    text: str, random: Random, pattern: str, replace: Callable[[re.Match[str]], str], effect: Effect
) -> Edit | None:
    if not (found := list(re.finditer(pattern, text))):
        return None
    match = random.choice(found)
    new = text[: match.start()] + replace(match) + text[match.end() :]
    return Edit(text, new, effect) if new != text else None


def _substitute(pairs: str, effect: Effect, text: str, random: Random, *, both_ways: bool = True) -> Edit | None:
    listed = [pair.strip().split("/") for pair in pairs.split(",")]
    listed += [pair[::-1] for pair in listed] if both_ways else []
    pattern = rf"(?<![\w'-])(?:{'|'.join(old for old, _ in listed)})(?![\w'-])"
    return _rewrite(text, random, pattern, lambda m: random.choice([new for old, new in listed if old == m[0]]), effect)


def _slip(text: str, random: Random) -> Edit | None:
    def mistyped(match: re.Match[str]) -> str:
        word, at = match[0], random.randrange(2, len(match[0]) - 2)
        slips = [word[at + 1 :], word[at] + word[at:], word[at + 1] + word[at] + word[at + 2 :]]
        return word[:at] + random.choice(slips)

    return _rewrite(text, random, r"\b[a-z]{7,}\b", mistyped, KEPT)


def _punctuation(text: str, random: Random) -> Edit | None:
    changes = {", and": " and", ", but": "; but", ", which": " which", " and ": " & ", "-": " ", '"': "”", ".": ""}
    return _rewrite(
        text, random, r', (?:and|but|which)\b|(?<=[a-z]{2})-(?=[a-z])|"$|\.$', lambda m: changes[m[0]], KEPT
    )


def _respell_number(text: str, random: Random) -> Edit | None:
    spellings = {word: str(value) for value, word in enumerate(_NUMBER_WORDS, start=2)}

    def respelt(match: re.Match[str]) -> str:
        if match[0] in spellings:
            return random.choice([spellings[match[0]], f"{match[0]} ({spellings[match[0]]})"])
        return " percent" if match[0] == "%" else f"{match[0][1:]} dollars" if "$" in match[0] else match[0][1:]

    pattern = rf"\b(?:{'|'.join(spellings)})(?= )|(?<=\d)%|(?<=\d),\d{{3}}\b|\$\d+(?= (?![mbt]r?illion)|\.$)"
    return _rewrite(text, random, pattern, respelt, KEPT)


def _respell_date(text: str, random: Random) -> Edit | None:
    def respelt(match: re.Match[str]) -> str:
        month, day, year = match[1] or match[4], int(match[2] or match[3]), match[5]
        turned = f"{day} {month} {year}" if match[1] else f"{month} {day}, {year}"
        return random.choice([turned, f"{year}-{_MONTHS.index(month) + 1:02}-{day:02}", f"{month[:3]} {day}, {year}"])

    return _rewrite(text, random, rf"\b(?:({_MONTH}) (\d\d?),|(\d\d?) ({_MONTH})) (\d{{4}})", respelt, KEPT)


def _reorder_names(text: str, random: Random) -> Edit | None:
    return _rewrite(text, random, rf"({_NAME}) (and|or) ({_NAME})(?=[,.;])", lambda m: f"{m[3]} {m[2]} {m[1]}", KEPT)


def _swap(pattern: str, text: str, random: Random) -> Edit | None:
    """Two that are neither in one list nor on the two sides of "be"."""
    if len(found := list(re.finditer(pattern, text))) < 2:
        return None
    left, right = sorted(random.sample(found, 2), key=re.Match.start)
    between = text[left.end() : right.start()]
    if left[0] == right[0] or re.fullmatch(r"(?:\W|and|or|is|was|the|[A-Z0-9]\w*+)*", between):
        return None
    return Edit(text, text[: left.start()] + right[0] + between + left[0] + text[right.end() :], CHANGED)


def _change_number(text: str, random: Random) -> Edit | None:
    def another(match: re.Match[str]) -> str:
        if match[0] in _NUMBER_WORDS:
            return random.choice(_NUMBER_WORDS)
        return str(abs(int(match[0]) + random.choice([-10, -3, -1, 1, 2, 5, 30])))

    return _rewrite(text, random, rf"{_NUMBER}|\b(?:{'|'.join(_NUMBER_WORDS)})\b", another, CHANGED)


def _negate(text: str, random: Random) -> Edit | None:
    pattern = rf"{_AUXILIARY}| not(?= (?!only))| never(?= )"
    if text.endswith("?"):  # "Isn't it?" asks the same
        return None
    return _rewrite(text, random, pattern, lambda m: "" if m[0].startswith(" ") else f"{m[0]} not", CHANGED)


def _replace(pattern: str, choices: list[str], effect: Effect, text: str, random: Random) -> Edit | None:
    return _rewrite(text, random, pattern, lambda _: random.choice(choices), effect)


def near_name(text: str, random: Random) -> Edit | None:
    """Another name, that looks like the first."""

    def altered(match: re.Match[str]) -> str:
        name, at = match[0], random.randrange(2, len(match[0]) + 1)
        misspelt = name[:at] + random.choice("aeiounrs") + name[at + 1 :]
        return random.choice([misspelt, f"{name}-{random.choice(_NAMES)}", f"{misspelt} {random.choice(_NAMES)}"])

    return _rewrite(text, random, _NAME, altered, CHANGED)


near_word = partial(_substitute, _NEAR_WORDS, CHANGED)  # of the same field, and no synonym
KEEPING: dict[str, Editor] = {
    "synonym": partial(_substitute, _SYNONYMS, KEPT, both_ways=False),
    "set phrase": partial(_substitute, _SET_PHRASES, KEPT, both_ways=False),
    "contraction": partial(_substitute, _CONTRACTIONS, KEPT),
    "typing slip": _slip,
    "punctuation": _punctuation,
    "number respelt": _respell_number,
    "date respelt": _respell_date,
    "names reordered": _reorder_names,
}
CHANGING: dict[str, Editor] = {
    "names swapped": partial(_swap, _NAME),
    "numbers swapped": partial(_swap, _NUMBER),
    "name": partial(_replace, _NAME, _NAMES, CHANGED),
    "pronoun": partial(_substitute, "he/she, He/She, his/their, we/they, We/They", CHANGED),
    "noun": partial(_replace, r"(?<=\bthe )[a-z]{4,}(?= of |\.$)", _NOUNS, CHANGED),
    "number": _change_number,
    "unit": partial(_substitute, _UNITS, CHANGED),
    "bound": partial(_substitute, "at least/at most, more than/less than, up to/more than", CHANGED),
    "month": partial(_replace, rf"(?<=\w )(?:{_MONTH})\b", _MONTHS, CHANGED),
    "negation": _negate,
    "opposite": partial(_substitute, _OPPOSITES, CHANGED),
    "modal": partial(_substitute, _MODALS, SHIFTED),
    "quantifier": partial(_substitute, _QUANTIFIERS, SHIFTED, both_ways=False),
    "condition": partial(_substitute, _CONDITIONS, Effect(False, None), both_ways=False),
    "time": partial(_substitute, _TIMES, Effect(False, None), both_ways=False),
    "direction": partial(_substitute, "from/to, into/out of, above/below, against/for", CHANGED, both_ways=False),
    "and to or": partial(_substitute, "and/or", Effect(None, False), both_ways=False),
    "aside dropped": partial(_replace, r" \([^()]{12,}\)|, (?:which|who) [^,]+(?=\.$)", [""], SAYS_LESS),
}
