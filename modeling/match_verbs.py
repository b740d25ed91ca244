"""Tense and voice, from a word's ending and the auxiliaries before it."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from .match_terms import CONTENT, Term

_TENSES = dict.fromkeys("am is are has have do does".split(), "present") | dict.fromkeys(
    "was were had did".split(), "past"
)
_ADVERB = re.compile("(?<!p)(?<!^re)ly$")
_FARTHEST_AGENT = 12  # terms after its verb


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
