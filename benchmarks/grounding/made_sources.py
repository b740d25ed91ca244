"""Real supported sentences, with their sources changed so that they no longer hold."""

import json
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from sift_hf.modeling.match_lexicon import load_lexicon
from sift_hf.modeling.match_terms import read_terms
from sift_hf.tasks.check.source import word_keys

from .made_edits import Real
from .worlds import Made

_PAGE = re.compile(r"([A-Z][\w ]+) \. ((?:He|She|It|His|Her|Its|The [a-z]+) .*)")  # as FEVER has it
_LEAST_LOST = 3  # words, of which a paraphrase may well lack one or two


def without_evidence(real: Real, _: Real, random: Random) -> Iterator[Made]:
    """The source loses every sentence that has one of the claim's rarest words."""
    keys = [set(word_keys(text)) for text in real.sentences]
    terms = [term for term in read_terms(load_lexicon(), real.claim)[0] if term.group in ("word", "name", "quantity")]
    having = [
        (term, {at for at, found in enumerate(keys) if set(word_keys(real.claim[term.start : term.end])) <= found})
        for term in terms
    ]
    if rare := [places for _, places in having if 0 < len(places) <= 2]:
        dropped = random.choice(rare)
        lost = [term for term, places in having if places and places <= dropped]
        rest = [text for at, text in enumerate(real.sentences) if at not in dropped]
        if len(lost) >= _LEAST_LOST and len(rest) > 2:
            start, end = lost[0].start, lost[-1].end
            yield Made(" ".join(rest), f"{real.claim[:start]}«{real.claim[start:end]}»{real.claim[end:]}")
            if random.random() < 0.3:
                yield Made(real.source, real.claim)


def _fields(record: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    for key, value in record.items():
        yield from _fields(value) if isinstance(value, dict) else [(record, key)]


def _other_value(value: Any, claim: str, random: Random) -> Any:
    """The same one, if the claim says nothing that another would contradict."""
    if isinstance(value, bool):
        return random.choice([not value, None])
    if value in ("no", "free", "paid"):
        return random.choice(["free" if value == "no" else "no", None])
    if isinstance(value, str) and re.search(r"\d", claim) and (hours := list(re.finditer(r"\d+(?=:)", value))):
        hour = random.choice(hours)
        return f"{value[: hour.start()]}{(int(hour[0]) + random.choice([-2, -1, 1, 2])) % 24}{value[hour.end() :]}"
    return value


def with_other_value(real: Real, _: Real, random: Random) -> Iterator[Made]:
    """In a record, a field that the claim names, and that nothing else in the record speaks of."""
    record = json.loads(real.source)
    named = []
    for holder, key in _fields(record):
        words = re.findall("[A-Z]?[a-z]+", key)
        pattern = re.compile(rf"\b{'[ -]?'.join(words[-2:] if len(words[-1]) < 4 else words[-1:])}s?\b", re.IGNORECASE)
        if (found := pattern.search(real.claim)) and len(pattern.findall(real.source.replace(key, ""))) == 0:
            named.append((holder, key, found))
    if named:
        holder, key, found = random.choice(named)
        before, holder[key] = holder[key], _other_value(holder[key], real.claim, random)
        if holder[key] != before:
            yield Made(json.dumps(record), f"{real.claim[: found.start()]}«{found[0]}»{real.claim[found.end() :]}")
            if random.random() < 0.5:
                yield Made(real.source, real.claim)


def beside_another_subject(real: Real, foreign: Real, random: Random) -> Iterator[Made]:
    """Two paragraphs, each of which names its subject once and goes on with a pronoun."""
    pages = [_PAGE.fullmatch(one.source) for one in (real, foreign)]
    if pages[0] and pages[1] and real.claim.startswith(pages[0][1]) and pages[1][1] not in real.source:
        opening = random.choice(["{} is well known.", "This is about {}.", "{} has a long story.", "Next comes {}."])
        paragraphs = [f"{opening.format(page[1])} {page[2]}" for page in pages if page]
        source = "\n\n".join(random.sample(paragraphs, 2))
        yield Made(source, real.claim)
        yield Made(source, f"«{pages[1][1]}»{real.claim.removeprefix(pages[0][1])}")
