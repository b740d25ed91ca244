"""Evidence from structure: what becomes of each text's words, edges and word order in the other."""

from collections.abc import Iterator
from itertools import accumulate

from .match_findings import Family, Finding, Kind, kinds_between
from .match_pairing import MAX_CANDIDATES, Side
from .match_roles import Roles

_KINDS = kinds_between(Kind.WORD_UNMATCHED, Kind.ORDER_CROSSES_WORD)


_PARTS = {"word": "words", "edge": "edges", "order": "word_order"}


def _find(side: Side) -> list[Finding]:
    return [*_word_findings(side), *_edge_findings(side), *_order_findings(side), *_phrase_findings(side)]


STRUCTURE = Family(
    "structure",
    {kind: _PARTS[kind.split()[0]] for kind in _KINDS},
    _find,
    relation_features=2**15 - 3 * len(_KINDS),
    word_features=2**17 - 2**15,
)


def _word_findings(side: Side) -> Iterator[Finding]:
    for node, key in enumerate(side.own.keys):
        if node not in side.pairing.partners:
            yield Finding(Kind.WORD_UNMATCHED, [node], word=key)
            if side.own.is_negation(node):
                yield Finding(Kind.WORD_OF_NEGATION_UNMATCHED, [node])


def _edge_findings(side: Side) -> Iterator[Finding]:
    partners = side.pairing.partners
    for edge, outcome in _outcomes(side, side.own, side.other):
        head, dependent, relation = side.own.edges[edge]
        if outcome == "lacks dependent" and side.own.are_conjuncts(head, dependent):  # neither is really the head
            head, dependent, outcome = dependent, head, "lacks head"
        word = side.own.keys[head] if outcome in ("changed", "rival", "lacks head") else ""
        yield Finding(Kind(f"edge {outcome}"), [head, dependent], edge, relation, word)
        if outcome == "lacks head" and partners[dependent] in side.other.tops:
            yield Finding(Kind.EDGE_EMBEDS_TOP, [head, dependent], edge, relation, word)


def _order_findings(side: Side) -> Iterator[Finding]:
    for edge, outcome in _outcomes(side, side.own.word_order, side.other.word_order):
        yield Finding(Kind(f"order {outcome}"), side.own.word_order.edges[edge][:2])


def _outcomes(side: Side, own: Roles, other: Roles) -> Iterator[tuple[int, str]]:
    """Each of `own`'s edges, with each outcome that holds of it: the name of a `Kind`, less its first word."""
    partners = side.pairing.partners
    there = partners | side.pairing.stand_ins
    here = {counterpart: node for node, counterpart in there.items()}

    def has_rival(head: int, relation: str) -> bool:
        takers = other.dependents.get((there[head], relation), [])[:MAX_CANDIDATES]
        return any(taker in here and not own.has(head, here[taker], relation) for taker in takers)

    for edge, (head, dependent, relation) in enumerate(own.edges):
        is_whole = head in partners and dependent in partners
        if not is_whole and (head in partners or dependent in partners):
            yield edge, "lacks dependent" if head in partners else "lacks head"
        if head not in there or dependent not in there:
            if head in partners and has_rival(head, relation):
                yield edge, "lacks dependent, rival"
        elif other.has(there[head], there[dependent], relation):
            yield edge, "kept" if is_whole else "kept by stand-in"
        else:
            yield edge, "changed" if is_whole else "changed by stand-in"
            yield edge, _what_joins(there[head], there[dependent], other, side.other.neighbours)
            if has_rival(head, relation):
                yield edge, "rival"


def _what_joins(head: int, dependent: int, roles: Roles, neighbours: list[set[int]]) -> str:
    if roles.joins(head, dependent):
        return "relabelled"
    if roles.joins(dependent, head):
        return "reversed"
    is_near = dependent in neighbours[head] or not neighbours[head].isdisjoint(neighbours[dependent])
    return "near" if is_near else "far"


def _phrase_findings(side: Side) -> Iterator[Finding]:
    """Moving a phrase only turns two neighbours round. Swapping two makes both cross what stands between them."""
    phrases, places = _shared_phrases(side)
    phrase_at = dict(zip(places, phrases, strict=True))
    latest_before, earliest_after = list(accumulate(places, max)), list(accumulate(places[::-1], min))[::-1]

    def are_cased_alike(one: list[int], other: list[int]) -> bool:
        return side.own.words[one[-1]].islower() == side.own.words[other[-1]].islower()

    for index, phrase in enumerate(phrases):
        if index > 0 and places[index] + len(phrase) == places[index - 1]:
            before = phrases[index - 1]
            yield Finding(Kind.ORDER_TURNS_PHRASES, before + phrase)
            if any(side.own.are_conjuncts(a, b) for a in before[-MAX_CANDIDATES:] for b in phrase[:MAX_CANDIDATES]):
                yield Finding(Kind.ORDER_TURNS_CONJUNCTS, before + phrase)
            elif len(before) == len(phrase) and are_cased_alike(before, phrase):
                yield Finding(Kind.ORDER_TURNS_LIKE_PHRASES, before + phrase)
        if latest_before[index] > places[index] > earliest_after[index]:
            left, right = phrase_at[latest_before[index]], phrase_at[earliest_after[index]]
            yield Finding(Kind.ORDER_CROSSES, phrase, word=side.own.keys[phrase[0]] if len(phrase) == 1 else "")
            yield from (Finding(Kind.ORDER_CROSSES_WORD, [node]) for node in phrase)
            if are_cased_alike(left, right):
                yield Finding(Kind.ORDER_CROSSES_LIKE_PHRASES, phrase)
            if abs(len(left) - len(right)) <= 1:
                yield Finding(Kind.ORDER_CROSSES_EVEN_PHRASES, phrase)


def _shared_phrases(side: Side) -> tuple[list[list[int]], list[int]]:
    """The runs of shared words that both texts have in one order, and where each starts among those of the other."""
    there = side.pairing.partners | side.pairing.stand_ins
    shared = {there[node] for node in side.own.order if node in there}
    place_there = {node: place for place, node in enumerate(node for node in side.other.order if node in shared)}
    phrases: list[list[int]] = []
    places: list[int] = []
    for node in side.own.order:
        if (place := place_there.get(there.get(node, -1))) is None:
            continue
        if phrases and place == places[-1] + len(phrases[-1]):
            phrases[-1].append(node)
        else:
            phrases.append([node])
            places.append(place)
    return phrases, places
