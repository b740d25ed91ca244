"""Pair the nodes of two graphs one to one, in time that grows in step with the graphs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from .roles import GraphRoles

MAX_CANDIDATES = 8  # wherever a node could be set against any number of others, as in a text of one repeated word
_PLACES = {-2: 0.5, -1: 1.0, 1: 1.0, 2: 0.5}  # what a shared neighbour counts, by its distance in the text
_SAME_SPELLING = 1.5
_STAND_IN_SUPPORT = 1.5


class Pairing(NamedTuple):
    """From the nodes of one graph to those of the other."""

    partners: dict[int, int]  # the same word
    stand_ins: dict[int, int]  # another word in the same place, such as a synonym

    def reversed(self) -> "Pairing":
        return Pairing(*({other: node for node, other in pairs.items()} for pairs in self))


def pair_nodes(first: GraphRoles, second: GraphRoles) -> Pairing:
    partners = _best_first(_score_same_words(first, second))
    # What had no candidate left, because a word is repeated very often, pairs in order.
    taken, free = set(partners.values()), defaultdict(list)
    for node in reversed(range(len(second.keys))):
        if node not in taken:
            free[second.keys[node]].append(node)
    for node, key in enumerate(first.keys):
        if node not in partners and free[key]:
            partners[node] = free[key].pop()
    return Pairing(partners, _best_first(_score_stand_ins(first, second, partners)))


def _surroundings(graph: GraphRoles) -> Iterator[tuple[int, int, int]]:
    """Each node with each neighbour, and the neighbour's distance in the text, or 0 for one in the graph."""
    for place, node in enumerate(graph.order):
        for distance in _PLACES:
            if 0 <= place + distance < len(graph.order):
                yield node, graph.order[place + distance], distance
    for node, neighbours in enumerate(graph.neighbours):
        for neighbour in sorted(neighbours):
            yield node, neighbour, 0


def _score_same_words(first: GraphRoles, second: GraphRoles) -> dict[tuple[int, int], float]:
    """The words around a repeated word decide which of its occurrences belong together; rare ones count the most."""
    counts = Counter(first.keys) | Counter(second.keys)
    repeated = {key for key in set(first.keys).intersection(second.keys) if counts[key] > 1}

    def index(graph: GraphRoles) -> dict[tuple[Hashable, float], list[int]]:
        nodes_with: dict[tuple[Hashable, float], dict[int, None]] = defaultdict(dict)
        for node, key in enumerate(graph.keys):
            nodes_with[key, 0.0][node] = None
            if key in repeated:
                nodes_with[(key, graph.words[node].casefold()), _SAME_SPELLING][node] = None
        for node, neighbour, distance in _surroundings(graph):
            if graph.keys[node] in repeated:
                weight = _PLACES.get(distance, 1.0) / counts[graph.keys[neighbour]]
                nodes_with[(graph.keys[node], graph.keys[neighbour], distance), weight][node] = None
        return {trait: list(nodes) for trait, nodes in nodes_with.items()}

    scores: dict[tuple[int, int], float] = defaultdict(float)
    theirs = index(second)
    for (trait, weight), nodes in index(first).items():
        others = theirs.get((trait, weight), [])
        for rank, node in enumerate(nodes):
            for other in others[max(rank - MAX_CANDIDATES, 0) : rank + MAX_CANDIDATES + 1]:
                scores[node, other] += weight
    return scores


def _score_stand_ins(first: GraphRoles, second: GraphRoles, partners: dict[int, int]) -> dict[tuple[int, int], float]:
    taken, free_beside = set(partners.values()), defaultdict(list)
    for node, neighbour, distance in _surroundings(second):
        if node not in taken:
            free_beside[neighbour, distance].append(node)
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for node, neighbour, distance in _surroundings(first):
        if node not in partners and neighbour in partners:
            for other in islice(free_beside[partners[neighbour], distance], MAX_CANDIDATES):
                scores[node, other] += _PLACES.get(distance, 1.0)
    return {pair: score for pair, score in scores.items() if score >= _STAND_IN_SUPPORT}


def _best_first(scores: Mapping[tuple[int, int], float]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    taken = set()
    for node, other in sorted(scores, key=lambda pair: (-round(scores[pair], 6), abs(pair[0] - pair[1]), pair)):
        if node not in pairs and other not in taken:
            pairs[node] = other
            taken.add(other)
    return pairs
