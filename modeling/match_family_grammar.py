"""Evidence from the small words and endings that a graph drops or treats as any other."""

from collections.abc import Iterator

from .graph import Span
from .match_alignment import Alignment, Change, agent_of, alignment_of, turns_voice
from .match_findings import Family, Finding
from .match_sides import Side
from .match_terms import WORDS, Term
from .match_word_relations import relation_of

_OPERATORS = ("modal", "negation", "quantifier", "condition", "conjunction", "preposition")
_WEIGHTY = (*(f"{group} changed" for group in _OPERATORS), "tense changed", "voice reverses roles")
_MINOR = "function word changed"
_ALIKE = ({"shall", "will"}, {"may", "might"}, {"to", "into"}, {"from", "between"}, {"no later than", "within"})
# Putting one of the first for any of these mostly mends an idiom. Among the others, it turns a direction or a time.
_VAGUE = frozenset("of in on at with about as".split())
_COMMON = _VAGUE | {"to", "into", "for", "from", "by", "through", "during", "within", "among"}
_DETERMINERS = frozenset("the a an this these those its my our your his her their all any each".split())
_MATTER_ALONE = frozenset("before after until against".split())


def _find(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group in (*_OPERATORS, "auxiliary", "filler"):
            if partner and term.word == partner.word:
                continue
            if _matters(change, alignment):
                yield change.finding(f"{term.group} changed", f"{term.key}>{partner.key if partner else ''}")
            else:
                yield change.finding(_MINOR)
        elif partner and term.key == partner.key:
            if term.group != "quantity" and (kind := _noun_phrase_kind(change, alignment)):
                yield change.finding(kind)
        elif partner and change.groups <= WORDS and relation_of(term.word, partner.word) == "negated":
            is_undone = _is_undone(alignment, change.index)
            yield change.finding(_MINOR) if is_undone else change.finding("negation changed", "affix")
    yield from _moved_operators(alignment)
    yield from _verb_findings(alignment)


def _matters(change: Change, alignment: Alignment) -> bool:
    term, partner = change.term, change.partner
    if term.group not in _OPERATORS:
        return False
    if partner is None:
        if term.group == "negation":
            return not _is_undone(alignment, change.index + 1)
        return term.key in _MATTER_ALONE if term.group in ("preposition", "conjunction") else True
    keys = {term.key, partner.key}
    if term.group == "negation" or {term.word, partner.word} in _ALIKE or len(keys) == 1:
        return False
    if term.group != "preposition":
        return True
    is_idiom = keys <= _COMMON and not keys.isdisjoint(_VAGUE)
    return not is_idiom and _govern_the_same(alignment, change.index)


def _govern_the_same(alignment: Alignment, index: int) -> bool:
    """Whether the words after a term and after its partner, articles aside, are partners too."""

    def governed(terms: list[Term], start: int) -> int | None:
        following = range(start + 1, min(start + 5, len(terms)))
        return next((at for at in following if terms[at].group not in ("filler", "auxiliary")), None)

    own, other = governed(alignment.terms, index), governed(alignment.other_terms, alignment.partners[index])
    return other is None if own is None else alignment.partners.get(own, -1) == other


def _noun_phrase_kind(change: Change, alignment: Alignment) -> str | None:
    """After a determiner, an ending tells "party" from "parties", and the "injured" party from the "injuring" one."""
    places = (alignment.terms, change.index), (alignment.other_terms, alignment.partners[change.index])
    if not all(
        at > 0 and (terms[at - 1].word in _DETERMINERS or terms[at - 1].group == "preposition") for terms, at in places
    ):
        return None
    one, other = (terms[at] for terms, at in places)
    is_participle_turned = one.is_past_form != other.is_past_form and "ing" in (one.word[-3:], other.word[-3:])
    if (
        is_participle_turned
        and alignment.terms[change.index - 1].word in _DETERMINERS
        and alignment.other_terms[places[1][1] - 1].word in _DETERMINERS
    ):
        return "voice reverses roles"
    return "plural changed" if one.group in WORDS and one.word.endswith("s") != other.word.endswith("s") else None


def _is_undone(alignment: Alignment, index: int) -> bool:
    """Whether one text negates a word by an affix and the other by the word before it: "unpaid", "not paid"."""
    if (partner := alignment.partners.get(index)) is None:
        return False
    own, other = alignment.terms, alignment.other_terms
    is_negated, is_other_negated = (
        at > 0 and terms[at - 1].key == "not" for terms, at in ((own, index), (other, partner))
    )
    return is_negated != is_other_negated and relation_of(own[index].word, other[partner].word) == "negated"


def _moved_operators(alignment: Alignment) -> Iterator[Finding]:
    """A "not", "only" or "if" that has moved without the word after it now bears on something else."""
    for index in sorted(alignment.moved):
        term, partner = alignment.terms[index], alignment.other_terms[alignment.partners[index]]
        has_scope = term.group in ("negation", "condition", "modal") or term.key == "only"
        if has_scope and not _govern_the_same(alignment, index):
            yield Finding(f"{term.group} changed", relation="moved", span=term.span, other_span=partner.span)


def _verb_findings(alignment: Alignment) -> Iterator[Finding]:
    terms, others, partners = alignment.terms, alignment.other_terms, alignment.partners
    for index, term in enumerate(terms):
        if (partner := partners.get(index)) is None or term.key != (other := others[partner]).key:
            continue
        kind = ""
        if turns_voice(terms, index, others, partner):
            kind = _voice_kind(terms, index, others, partner)
        elif turns_voice(others, partner, terms, index):
            kind = _voice_kind(others, partner, terms, index)
        if kind:
            yield Finding(kind, span=_verb_span(terms, index), other_span=_verb_span(others, partner))
        if term.tense and other.tense and term.tense != other.tense and _shows_tense(terms, index, others, partner):
            relation = f"{term.tense}>{other.tense}"
            yield Finding(
                "tense changed",
                relation=relation,
                span=_verb_span(terms, index),
                other_span=_verb_span(others, partner),
            )


def _voice_kind(passive: list[Term], verb: int, active: list[Term], partner: int) -> str:
    """If the agent follows the active verb too, it has become the object."""
    agent = passive[agent_of(passive, verb) or 0].key
    before, after = (
        {term.key for term in part}
        for part in (active[max(partner - 8, 0) : partner], active[partner + 1 : partner + 5])
    )
    return "voice reverses roles" if agent in after - before else "voice changed"


def _shows_tense(terms: list[Term], index: int, others: list[Term], partner: int) -> bool:
    """An auxiliary leaves it to its verb, if it has one. A participle alone, as in "the fee paid", has no tense."""
    term, other = terms[index], others[partner]
    if term.group == "auxiliary":
        verb, other_verb = _verb_after(terms, index), _verb_after(others, partner)
        return verb is None or verb != other_verb
    return term.word != other.word or bool(term.auxiliaries and other.auxiliaries)


def _verb_after(terms: list[Term], index: int) -> str | None:
    following = enumerate(terms[index + 1 : index + 6], start=1)
    return next((term.key for distance, term in following if term.auxiliaries == distance), None)


def _verb_span(terms: list[Term], index: int) -> Span:
    return terms[index - terms[index].auxiliaries].start, terms[index].end


GRAMMAR = Family(
    "grammar",
    dict.fromkeys([*_WEIGHTY, "voice changed", "plural changed", _MINOR], "grammar"),
    _find,
    relation_features=2**11,
    weighty=frozenset(_WEIGHTY),
)
