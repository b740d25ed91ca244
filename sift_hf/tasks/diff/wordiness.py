"""Phrases that only say a plain thing at length, words that add nothing, and words that say more than their like."""

import re
from collections.abc import Sequence

from ...modeling.graph import Span

_PERIODS = {
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "quarter": "quarterly",
    "year": "annual|annually|yearly",
}
# Each pattern, and the plain words for it.
_WORDY = {
    "in the event (?:that|of)|in (?:the )?case (?:that|where)|on (?:the )?condition that": "if",
    "prior to|in advance of": "before",
    "subsequent to": "after",
    "(?:due|owing) to the fact that|for the reason that|on the grounds that": "because|since|as",
    "(?:despite|in spite of) the fact that": "although|though",
    "in order (?:to|for)|for the purposes? of|so as to|with a view to": "to|for",
    "(?:with|in) (?:respect|regard|relation|reference) to|on the subject of": "about|on|regarding|concerning|for",
    "in accordance with|pursuant to|under the (?:terms|provisions) of": "under|per|by|according to",
    "at (?:this|the present) (?:point in )?time|at the moment": "now|currently",
    "until such time as": "until",
    "at such time as|at the time (?:when|that)": "when",
    "by (?:means|way|virtue) of|through the use of": "by|through|with|using",
    "in the (?:course|process) of|for the duration of": "during|throughout|while|in",
    "in the (?:amount|sum) of": "of|for",
    "for (?:a|the) (?:period|term|duration) of": "for",
    "within (?:a|the) period of": "within",
    "(?:has|have) the (?:ability|capacity|right|option) to|(?:is|are) (?:able|entitled|permitted) to": "can|may",
    "in the absence of": "without|absent",
    "with the exception of": "except",
    "a (?:large|great) (?:number|deal|amount) of": "many|much",
    "in close proximity to|in the vicinity of": "near",
    "null and void": "void",
    "terms and conditions": "terms",
    "in a timely (?:manner|fashion)": "promptly|on time|timely",
    **{
        rf"on an? (?:{plain}) basis|(?:once (?:a|per|every|each)|every|each) {unit}": plain
        for unit, plain in _PERIODS.items()
    },
    "on a regular basis": "regularly",
}
_PATTERNS = [[re.compile(rf"(?i)\b(?:{one})\b") for one in pair] for pair in _WORDY.items()]
EMPTY_WORDS = frozenset(
    "hereby herein hereto hereof thereof really very actually basically simply just indeed quite own overall".split()
)
# These only link a sentence to the one before, if they open it.
_CONNECTIVE = re.compile(
    r"(?:First(?:ly)?|Second(?:ly)?|Third(?:ly)?|Next|Last(?:ly)?|Finally|Besides|Again|Still|Instead|Meanwhile"
    r"|Similarly|Likewise|Notably|Importantly|Interestingly|Obviously|Clearly|Essentially|Ultimately|Of course"
    r"|In (?:fact|short|summary|conclusion|other words|contrast)|To (?:begin|start|conclude)(?: with)?"
    r"|On the other hand),"
)
LIGHT_VERBS = frozenset("make give take provide conduct carry perform put".split())  # as in "make a payment"
# The lexicon groups each with words that are near enough for matching, but not for a contract: "offer" with "deliver".
FALSE_SYNONYMS = frozenset(
    """annul assign confidential convey critical crucial employee enable essential excellent guarantee infringe maintain
    maximum minimum murder offer prevent price refund regulation rescind resume revenue secret secure vital""".split()
)


def wordy_spans(texts: Sequence[str]) -> list[list[Span]]:
    """In each text: an opening connective, wordy phrases that the other has in plain words, and those plain words."""
    spans = [[opening.span()] if (opening := _CONNECTIVE.match(text)) else [] for text in texts]
    for wordy, plain in _PATTERNS:
        for side, (own, other) in enumerate((texts, texts[::-1])):
            found = [one.span() for one in wordy.finditer(own)]
            if len(found) > len(wordy.findall(other)):
                in_own, in_other = (len(plain.findall(wordy.sub("", text))) for text in (own, other))
                if in_other > in_own:
                    spans[side] += found
                    spans[1 - side] += [one.span() for one in plain.finditer(other)]
    return spans
