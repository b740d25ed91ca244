"""Pair the nodes of two graphs one to one, in time that grows in step with the graphs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from .graph import Graph, empty_graph
from .match_lexicon import Lexicon, load_lexicon, spelling
from .match_roles import GraphRoles
from .prediction import ModelConfig

MAX_CANDIDATES = 8  # wherever a node could be set against any number of others, as in a text of one repeated word
_PLACES = {-2: 0.5, -1: 1.0, 1: 1.0, 2: 0.5}  # what a shared neighbour counts, by its distance in the text
_SAME_SPELLING = 1.5
# By depth. The nearest roles only break ties, or words would pair by the very roles that are in question.
_SAME_SHAPE = (0.01, 0.25, 0.5, 0.5, 0.5)
_STAND_IN_SUPPORT = 1.5
_NO_GRAPH = empty_graph("")

Contexts = dict[tuple[str, Hashable, float], set[int]]  # the nodes that have a word and a context, which has a weight


class Pairing(NamedTuple):
    """From the nodes of one graph to those of the other."""

    partners: dict[int, int]  # the same word
    stand_ins: dict[int, int]  # another word in the same place, such as a synonym

    def reversed(self) -> "Pairing":
        return Pairing(*({other: node for node, other in pairs.items()} for pairs in self))


def pair_nodes(first: GraphRoles, second: GraphRoles) -> Pairing:
    keys = first.lexicon.identities([*first.words, *second.words])
    first_keys, second_keys = keys[: len(first.words)], keys[len(first.words) :]
    counts = Counter(first_keys) | Counter(second_keys)
    partners = _best_first(
        _score_same_words(_contexts(first, first_keys, counts), _contexts(second, second_keys, counts))
    )
    # What had no candidate left, because a word is repeated very often, pairs in order.
    taken, free = set(partners.values()), defaultdict(list)
    for node in reversed(range(len(second_keys))):
        if node not in taken:
            free[second_keys[node]].append(node)
    for node, key in enumerate(first_keys):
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


def _contexts(graph: GraphRoles, keys: list[str], counts: Counter[str]) -> Contexts:
    """The words around a repeated word decide which of its occurrences belong together; rare ones count the most."""
    contexts: Contexts = defaultdict(set)

    def add(node: int, context: Hashable, weight: float) -> None:
        contexts[keys[node], context, weight].add(node)

    for node, word in enumerate(graph.words):
        add(node, spelling(word), _SAME_SPELLING)
        add(node, None, 0.0)
    for node, neighbour, distance in _surroundings(graph):
        if counts[keys[node]] > 1:
            add(node, (keys[neighbour], distance), _PLACES.get(distance, 1.0) / counts[keys[neighbour]])
            # A neighbour that is repeated too says little, so look past it, as from AMR's "person" past "name".
            if distance == 0 and counts[keys[neighbour]] > 1 and len(graph.neighbours[neighbour]) <= MAX_CANDIDATES:
                for further in graph.neighbours[neighbour] - {node}:
                    add(node, (keys[neighbour], keys[further]), 1.0 / counts[keys[further]])
    repeated = [node for node, key in enumerate(keys) if counts[key] > 1 and graph.neighbours[node]]
    if repeated:
        for shapes, weight in zip(_shapes(graph, keys), _SAME_SHAPE, strict=True):
            for node in repeated:
                add(node, shapes[node], weight)
    return contexts


def _shapes(graph: GraphRoles, keys: list[str]) -> Iterator[list[int]]:
    """For each node, a hash of the words and roles within one step of it, then two, and so on (Weisfeiler-Lehman)."""
    shapes = list(map(hash, keys))
    for _ in _SAME_SHAPE:
        around: list[set[Hashable]] = [set() for _ in keys]
        for head, dependent, relation in graph.edges:
            around[head].add((relation, "to", shapes[dependent]))
            around[dependent].add((relation, "from", shapes[head]))
        shapes = [hash((shape, frozenset(near))) for shape, near in zip(shapes, around, strict=True)]
        yield shapes


def _score_same_words(first: Contexts, second: Contexts) -> dict[tuple[int, int], float]:
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for context, nodes in first.items():
        others = sorted(second.get(context, ()))
        for rank, node in enumerate(sorted(nodes)):
            for other in others[max(rank - MAX_CANDIDATES, 0) : rank + MAX_CANDIDATES + 1]:
                scores[node, other] += context[2]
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


class Side(NamedTuple):
    """One text of a pair, set against the other."""

    own: GraphRoles
    other: GraphRoles
    pairing: Pairing

    def statuses(self) -> list[str]:
        """For each edge: "kept", "changed", or "unmatched" if the other text lacks one of its words."""
        partners, statuses = self.pairing.partners, []
        for head, dependent, relation in self.own.edges:
            if head not in partners or dependent not in partners:
                statuses.append("unmatched")
            else:
                statuses.append("kept" if self.other.has(partners[head], partners[dependent], relation) else "changed")
        return statuses


def match(
    texts: Sequence[str], graphs: Sequence[Graph], control: str = "none", lexicon: Lexicon | None = None
) -> tuple[Side, Side]:
    """By default with the newest lexicon."""
    lexicon = lexicon or load_lexicon()
    first, second = (GraphRoles(text, graph, control, lexicon) for text, graph in zip(texts, graphs, strict=True))
    pairing = pair_nodes(first, second)
    return Side(first, second, pairing), Side(second, first, pairing.reversed())


def match_texts(texts: Sequence[str], lexicon: Lexicon) -> tuple[Side, Side]:
    """For families that read no graph."""
    first, second = (GraphRoles(text, _NO_GRAPH, "none", lexicon) for text in texts)
    return Side(first, second, Pairing({}, {})), Side(second, first, Pairing({}, {}))


def match_for(config: ModelConfig, texts: Sequence[str], graphs: Sequence[Graph]) -> tuple[Side, Side]:
    """As a model sees the pair."""
    return match(texts, graphs, config.graph_control, load_lexicon(config.lexicon))
