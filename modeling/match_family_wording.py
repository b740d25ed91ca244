"""Evidence from the words that are neither names, numbers nor function words, in any script."""

from collections.abc import Iterator

from .match_alignment import alignment_of
from .match_family_names import changes_name
from .match_findings import Family, Finding
from .match_sides import Side
from .match_terms import CONTENT, WORDS
from .match_word_relations import relation_of

_BY_RELATION = {"opposite": "opposite", "synonym": "synonym", "spelling": "spelling changed", "": "wording replaced"}
_KINDS = (
    *_BY_RELATION.values(),
    "wording unmatched",
    "inflection changed",
    "wording swapped",
    "wording moved",
    "more words",
)


def _find(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if partner is None:
            if term.group == "word":
                yield change.finding("wording unmatched")
        elif term.letters == partner.letters:
            if term.group not in ("quantity", "punctuation") and term.written.casefold() != partner.written.casefold():
                yield change.finding("spelling changed")
        elif not change.groups <= WORDS or changes_name(change):
            continue
        elif term.key == partner.key:
            yield change.finding("inflection changed")
        elif (relation := relation_of(term.word, partner.word)) != "negated":  # which is a matter of grammar
            yield change.finding(_BY_RELATION[relation])
    own, other = (sum(term.group in CONTENT for term in terms) for terms in (alignment.terms, alignment.other_terms))
    if own > other:
        length = len(side.own.text), len(side.other.text)
        yield Finding("more words", value=own - other, span=(0, length[0]), other_span=(0, length[1]))
    yield from alignment.shift_findings("word", "wording swapped")
    yield from alignment.shift_findings("moved", "wording moved")


WORDING = Family("wording", dict.fromkeys(_KINDS, "wording"), _find, weighty=frozenset(["opposite", "wording swapped"]))
