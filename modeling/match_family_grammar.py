"""Evidence from the small words and endings that a graph drops or treats as any other."""

from collections.abc import Iterator

from .graph import Span
from .match_alignment import Alignment, TermChange, alignment_of
from .match_findings import Family, Finding, Kind, kinds_between
from .match_pairing import Side
from .match_terms import WORDS, Term, agent_of, turns_voice

_OPERATORS = ("modal", "negation", "quantifier", "condition", "conjunction", "preposition")


def _find(side: Side) -> Iterator[Finding]:
    alignment = alignment_of(side)
    for change in alignment.changes:
        term, partner = change.term, change.partner
        if term.group in (*_OPERATORS, "auxiliary", "filler"):
            if partner and term.word == partner.word:
                continue
            if _matters(change, alignment):
                yield change.finding(Kind(f"{term.group} changed"), f"{term.key}>{partner.key if partner else ''}")
            else:
                yield change.finding(Kind.FUNCTION_WORD_CHANGED)
        elif partner and term.key == partner.key:
            if kind := _noun_phrase_kind(change, alignment):
                yield change.finding(kind)
        elif partner and change.groups <= WORDS and change.relation == "negated":
            is_undone = _is_undone(alignment, change.place)
            yield (
                change.finding(Kind.FUNCTION_WORD_CHANGED)
                if is_undone
                else change.finding(Kind.NEGATION_CHANGED, "affix")
            )
    yield from _moved_operators(alignment)
    yield from _verb_findings(alignment)
    yield from _dropped_doubts(side)


def _matters(change: TermChange, alignment: Alignment) -> bool:
    term, partner, lexicon = change.term, change.partner, change.term.lexicon
    if term.group not in _OPERATORS:
        return False
    if partner is None:
        if term.group == "negation":
            return not _is_undone(alignment, change.place + 1)
        return term.key in lexicon.significant_prepositions if term.group in ("preposition", "conjunction") else True
    keys = {term.key, partner.key}
    if term.group == "negation" or {term.word, partner.word} in lexicon.interchangeable or len(keys) == 1:
        return False
    if term.group != "preposition":
        return True
    # A vague one for a common one mostly fixes an idiom. Among the others, it turns a direction or a time.
    is_idiom = keys <= lexicon.common_prepositions and not keys.isdisjoint(lexicon.vague_prepositions)
    return not is_idiom and _govern_the_same(alignment, change.place)


def _govern_the_same(alignment: Alignment, index: int) -> bool:
    """Whether the words after a term and after its partner, articles aside, are partners too."""

    def governed(terms: list[Term], start: int) -> int | None:
        following = range(start + 1, min(start + 5, len(terms)))
        return next((at for at in following if terms[at].group not in ("filler", "auxiliary")), None)

    own, other = governed(alignment.terms, index), governed(alignment.other_terms, alignment.partners[index])
    return other is None if own is None else alignment.partners.get(own, -1) == other


def _noun_phrase_kind(change: TermChange, alignment: Alignment) -> Kind | None:
    """After a determiner, an ending tells "party" from "parties", and the "injured" party from the "injuring" one."""
    place, other_place = change.place, alignment.partners[change.place]
    if not place or not other_place or not change.groups <= WORDS:
        return None
    one, other = change.term, alignment.other_terms[other_place]
    before = alignment.terms[place - 1], alignment.other_terms[other_place - 1]
    is_turned = one.is_past_form != other.is_past_form and "ing" in (one.word[-3:], other.word[-3:])
    if is_turned and all(term.word in one.lexicon.determiners for term in before):
        return Kind.VOICE_REVERSES_ROLES
    is_noun = all(term.word in one.lexicon.determiners or term.group == "preposition" for term in before)
    return Kind.PLURAL_CHANGED if is_noun and one.word.endswith("s") != other.word.endswith("s") else None


def _is_undone(alignment: Alignment, index: int) -> bool:
    """Whether one text negates a word by an affix and the other by the word before it: "unpaid", "not paid"."""
    if (partner := alignment.partners.get(index)) is None:
        return False
    own, other = alignment.terms, alignment.other_terms
    is_negated = index > 0 and own[index - 1].key == "not"
    is_other_negated = partner > 0 and other[partner - 1].key == "not"
    return (
        is_negated != is_other_negated
        and own[index].lexicon.relation_of(own[index].word, other[partner].word) == "negated"
    )


def _moved_operators(alignment: Alignment) -> Iterator[Finding]:
    """A "not", "only" or "if" that has moved without the word after it now bears on something else."""
    for index in sorted(alignment.moved):
        term, partner = alignment.terms[index], alignment.other_terms[alignment.partners[index]]
        has_scope = term.group in ("negation", "condition", "modal") or term.key == "only"
        if has_scope and not _govern_the_same(alignment, index):
            yield Finding(Kind(f"{term.group} changed"), relation="moved", span=term.span, other_span=partner.span)


def _dropped_doubts(side: Side) -> Iterator[Finding]:
    """The other text asserts what this one only puts under "if", "denied" or "hoped". It takes the graphs to see."""
    partners, own, other = side.pairing.partners, side.own, side.other
    for head, dependent, _ in own.edges if own.lexicon.doubting.isdisjoint(other.keys) else ():
        if own.keys[head] in own.lexicon.doubting and head not in partners and partners.get(dependent) in other.tops:
            place = other.spans[partners[dependent]][0]
            yield Finding(Kind.DOUBT_DROPPED, span=own.spans[head], other_span=(place, place))


def _verb_findings(alignment: Alignment) -> Iterator[Finding]:
    terms, others = alignment.terms, alignment.other_terms
    for place, partner in sorted(alignment.partners.items()):
        term, other = terms[place], others[partner]
        if term.key != other.key or (term.tense, term.is_passive) == (other.tense, other.is_passive):
            continue
        span, other_span = _verb_span(terms, place), _verb_span(others, partner)
        if kind := _voice_kind(terms, place, others, partner) or _voice_kind(others, partner, terms, place):
            yield Finding(kind, span=span, other_span=other_span)
        if {term.tense, other.tense} == {"past", "present"} and _shows_tense(terms, place, others, partner):
            yield Finding(Kind.TENSE_CHANGED, relation=term.tense, span=span, other_span=other_span)


def _voice_kind(passive: list[Term], verb: int, active: list[Term], partner: int) -> Kind | None:
    """If the agent follows the active verb too, it has become the object."""
    if not turns_voice(passive, verb, active, partner) or not (agent := agent_of(passive, verb)):
        return None
    before = {term.key for term in active[max(partner - 8, 0) : partner]}
    after = {term.key for term in active[partner + 1 : partner + 5]}
    return Kind.VOICE_REVERSES_ROLES if agent.key in after - before else Kind.VOICE_CHANGED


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
    dict.fromkeys(kinds_between(Kind.MODAL_CHANGED, Kind.FUNCTION_WORD_CHANGED), "grammar"),
    _find,
    relation_features=2**11,
)
