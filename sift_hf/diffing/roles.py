"""What only the graphs can say: that two parties have changed places around a verb."""

import re
from collections.abc import Iterator, Sequence

from ..modeling.graph import Span
from ..modeling.match_sides import Side
from ..modeling.match_word_forms import is_inflected
from ..preprocessing.anchors import hull

_AGENTS, _PATIENTS = ("ARG1", "nsubj"), ("ARG2", "ARG3", "obj", "iobj")
# These say the same either way round, or are no verbs. The rules for the texts see what else is swapped.
_NO_DIRECTION = re.compile(r"(?i)be|is|are|was|were|been|'s|of|and|or|with|in|on|at|to|from|for|by|as|than|\W+")


def reversed_roles(sides: Sequence[Side]) -> Iterator[tuple[str, tuple[Span, Span]]]:
    """A description, and the words from one party to the other in each text."""
    old, new, partners = sides[0].own, sides[0].other, sides[0].pairing.partners

    def parties(head: int, roles: Sequence[str]) -> list[int]:
        return [node for role in roles for node in old.dependents.get((head, role), []) if node in partners]

    def has(head: int, party: int, roles: Sequence[str]) -> bool:
        return any(new.has(partners[head], partners[party], role) for role in roles)

    for head in sorted(partners):
        for agent in parties(head, _AGENTS):
            for patient in parties(head, _PATIENTS):
                is_swapped = (
                    has(head, agent, _PATIENTS) and has(head, patient, _AGENTS) and not has(head, agent, _AGENTS)
                )
                if is_swapped and not _NO_DIRECTION.fullmatch(old.words[head]):
                    nodes = [head, agent, patient]
                    spans = hull([old.spans[at] for at in nodes]), hull([new.spans[partners[at]] for at in nodes])
                    yield f"who {_third_person(old.words[head], new.words[partners[head]])} whom is reversed", spans


def _third_person(*forms: str) -> str:
    """Of a verb, if one of its forms is the plain one. "paid" reads well as it is."""
    verb = min(forms, key=is_inflected).lower()
    if is_inflected(verb):
        return f"is {verb}" if verb.endswith("ing") else verb
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")
