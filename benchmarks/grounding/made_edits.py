"""Real supported sentences with one error put in, sources' own sentences spliced, and sentences that claim nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

from sift_hf.modeling.match_lexicon import load_lexicon, word_lists
from sift_hf.modeling.match_terms import read_terms

from .made_facts import about_roles, about_things
from .worlds import PHRASES, Made, World, upper

_NUMBER = re.compile(
    r"(?<![\w:.,/-])\d+(?:[.,]\d+)*(?![\w:/]|-\d)|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_NOUN = re.compile(r"(?<= the )[a-z]{4,}(?= (?:of|in|and|was|is|to|for|on|at)\b|[,.])")
_PHRASE = re.compile(r" (?:in|for|with|after|during|because of|at|from) [\w']+(?: [\w']+){1,4}(?=[.,])")
_AUXILIARY = re.compile(r" (is|was|are|were|will|can|should|(?:has|have|had)(?= been| \w+ed\b))( not)? ")
_ASIDE = re.compile(r", (?:which|who|including|with|according) [^,]+(?:,|(?=\.$))|^\w+(?: \w+){0,5}, | \([^)]*\)")
_VERB = re.compile(r" (?=(?:is|was|are|were|has|have|had|will|said|can) )")
_SUBJECT = re.compile(r"(?:The|A|An|This|These)(?: [\w-]+){1,3}|[A-Z]\w+(?: [A-Z]\w+)*")
_OTHER_SEX = {"he": "she", "she": "he", "his": "her", "him": "her"}


class Real(NamedTuple):
    """A sentence that its source supports."""

    source: str
    sentences: Sequence[str]  # of the source
    claim: str


def _replaced(text: str, found: re.Match[str], new: str) -> str:
    return f"{text[: found.start()]}«{new}»{text[found.end() :]}"


def _another(pattern: re.Pattern[str]) -> Callable[[Real, Real, Random], str | None]:
    """Something that the source has there gives way to another of its kind, mostly from elsewhere in the source."""

    def edit(real: Real, foreign: Real, random: Random) -> str | None:
        places = [found for found in pattern.finditer(real.claim) if found[0] in real.source]
        donors = pattern.findall(" ".join((real if random.random() < 0.7 else foreign).sentences))
        if not places:
            return None
        place = random.choice(places)
        donors = [one for one in donors if not set(one.split()) & set(re.findall(r"[\w.]*\w", real.claim))]
        if pattern is _NUMBER:
            donors = [
                one for one in donors if abs(len(one) - len(place[0])) < 2 and one.isalpha() == place[0].isalpha()
            ]
            donors += [str(int(place[0]) + random.choice([1, 2, 3, 10]))] if place[0].isdigit() else []
        return _replaced(real.claim, place, random.choice(donors)) if donors else None

    return edit


def _names_swapped(real: Real, _: Real, random: Random) -> str | None:
    names = list(re.finditer(rf"^[A-Z][a-z]+ [A-Z][a-z]+|{_NAME.pattern}", real.claim))
    if len(names) < 2 or names[0][0].startswith("The "):
        return None
    one, other = names[0], random.choice(names[1:])
    between = real.claim[one.end() : other.start()]
    if len(between.split()) < 2 or re.search(r"\b(?:and|or)\b|,", between) or one[0] in other[0] or other[0] in one[0]:
        return None
    return _replaced(_replaced(real.claim, other, one[0]), one, other[0])


def _negated(real: Real, _: Real, random: Random) -> str | None:
    found = _AUXILIARY.search(real.claim)
    if not found or re.search(r"\b(?:no|never|only|if)\b|n't", real.claim):
        return None
    return f"{real.claim[: found.start()]} «{found[1]}{'' if found[2] else ' not'}» {real.claim[found.end() :]}"


@cache
def _opposites() -> dict[str, list[str]]:
    poles = [[pole.split() for pole in line.split("|")] for line in word_lists(None)["senses"]]
    pairs = [(line[side], line[1 - side]) for line in poles if len(line) == 2 for side in (0, 1)]
    return {word: others[:2] for words, others in pairs for word in words}


def _opposite(real: Real, _: Real, random: Random) -> str | None:
    table = _opposites() | {word: [other] for word, other in _OTHER_SEX.items()}
    places = [
        found for found in re.finditer(r"\b[a-z]+\b", real.claim) if found[0] in table and found[0] in real.source
    ]
    return _replaced(real.claim, place := random.choice(places), random.choice(table[place[0]])) if places else None


def _with_phrase(real: Real, foreign: Real, random: Random) -> str | None:
    phrases = _PHRASE.findall(" ".join(foreign.sentences)) or [""]
    phrase = random.choice([random.choice(phrases).strip(), random.choice(PHRASES["additions"])])
    return f"{real.claim.rstrip('.')} «{phrase}»." if phrase else None


def _with_item(real: Real, foreign: Real, random: Random) -> str | None:
    found = re.search(r", [\w -]{3,25}(?=,? and )", real.claim)
    items = re.findall(r", ([a-z]+(?: [a-z]+)?),", " ".join(foreign.sentences)) + PHRASES["items"].split(",")[:6]
    return found and f"{real.claim[: found.end()]}, «{random.choice(items)}»{real.claim[found.end() :]}"


_EDITS = [
    *[_another(_NUMBER), _another(_NAME)] * 3,
    *[_another(_NOUN), _opposite] * 2,
    *(_names_swapped, _names_swapped, _negated, _with_phrase, _with_item),
]


def _lower(text: str, source: str) -> str:
    """For the middle of a sentence."""
    first = text.split()[0].lower()
    return (first + text[len(first) :] if f" {first} " in source else text).rstrip(".")


def with_error(real: Real, foreign: Real, random: Random) -> Iterator[Made]:
    if edited := next(filter(None, (edit(real, foreign, random) for edit in random.sample(_EDITS, 6))), None):
        form = random.choice(PHRASES["polite"]) if random.random() < 0.15 else None
        for claim in (edited, real.claim):
            yield Made(real.source, form.format(_lower(claim, real.source)) if form else claim)


def as_yes_or_no(real: Real, foreign: Real, random: Random) -> Iterator[Made]:
    """Of a short sentence of the source."""
    short = [text for text in real.sentences if len(text.split()) < 22 and text.endswith(".") and '"' not in text]
    found = [
        (text, verb)
        for text in short
        if (verb := _AUXILIARY.search(text)) and _SUBJECT.fullmatch(text, 0, verb.start())
    ]
    if found:
        text, verb = random.choice([one for one in found if one[1][2]] or found)
        question = f"{upper(verb[1])} {_lower(text[: verb.start()], real.source)} {text[verb.end() : -1]}?"
        for word, is_true in (("yes", not verb[2]), ("no", bool(verb[2]))):
            answer = random.choice([one for one in PHRASES[word] if " it " not in one])
            yield Made(real.source, answer if is_true else f"«{answer}»", question)


def spliced(real: Real, foreign: Real, random: Random) -> Iterator[Made]:
    """As summarisers that copy do it."""
    usable = [text for text in real.sentences if 12 <= len(text.split()) < 45 and text.endswith(".")]
    if len(usable) < 2:
        return
    one, other = random.sample(usable, 2)
    first, second, wrong = one.split(), other.split(), []
    if at := next((at for at in range(4, len(first) - 3) if first[at] in second[2:-3]), None):
        wrong.append(f"{' '.join(first[: at + 1])} «{' '.join(second[second.index(first[at], 2) + 1 :])}»")
    (subject, *rest), (its_subject, *predicate) = _VERB.split(one, maxsplit=1), _VERB.split(other, maxsplit=1)
    is_another = not set(subject.lower().split()[-2:]) & set(its_subject.lower().split())
    if rest and predicate and 1 < len(subject.split()) < 10 and len(its_subject.split()) > 1 and is_another:
        wrong.append(f"«{subject}» {predicate[0]}")
    if wrong:
        short = upper(_ASIDE.sub(" ", one).strip())
        yield Made(real.source, random.choice(wrong))
        yield Made(
            real.source, random.choice([short, short, f"{short.strip(' .')}, and {_lower(other, real.source)}."])
        )


def _topics(real: Real) -> list[str]:
    terms = [term for term in read_terms(load_lexicon(), real.claim)[0] if term.group in ("word", "name")]
    pairs = [real.claim[one.start : other.end] for one, other in pairwise(terms) if other.start - one.end == 1]
    return _NAME.findall(real.claim) + [f"the {noun}" for noun in _NOUN.findall(real.claim)] + pairs[-1:]


def without_claim(real: Real, foreign: Real, random: Random) -> Iterator[Made]:
    """Greetings, lead-ins and honest refusals, and now and then an invention that sounds like one."""
    own = random.choice(_topics(real) or ["this"])
    absent = random.choice([topic for topic in _topics(foreign) if topic not in real.source] or ["that"])
    asking = random.choice(["What about {}?", "Can you tell me about {}?", "Do you have {}?", "How do I get {}?", None])
    topic, answer = random.choice(
        [
            *[(random.choice([own, absent]), random.choice(PHRASES["asides"]))] * 4,
            (own, random.choice(PHRASES["lead_ins"]).format(own)),
            *[(absent, random.choice(PHRASES["refusals"]).format(absent))] * 2,
            (own, random.choice(PHRASES["promises"])),
        ]
    )
    yield Made(real.source, answer, asking and asking.format(topic), is_claim="«" in answer)


def off_topic(real: Real, foreign: Real, random: Random) -> Iterator[Made]:
    """A statement that has nothing to do with the source is no greeting, however short it is."""
    short = [text for text in foreign.sentences if re.fullmatch(r"[A-Z][\w,'-]*(?: [\w,'-]+){3,9}\.", text)]
    invented = [next(about(random)).answer.splitlines()[-1] for about in (about_roles, about_things)]
    statement = random.choice([*random.sample(PHRASES["statements"], 5), foreign.claim, *short[:2], *invented])
    source = random.choice([real.source, " ".join(real.sentences[:3]), World(random).source])
    if real.source != foreign.source and statement not in source and len(statement.split()) > 1:
        question = random.choice([None, None, f"What about {random.choice(_topics(real) or ['it'])}?"])
        yield Made(source, f"«{statement}»", question)
