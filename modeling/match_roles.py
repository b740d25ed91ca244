"""A graph as matching reads it: who has which role, whatever the voice and whatever the order of conjuncts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from .graph import Edge, Graph, apply_control, edges_of, nodes_in_text_order, spans_of
from .inputs_wordpieces import concept_texts
from .match_lexicon import Lexicon

# DM's and UD's. In DM's other coordinations, such as `_rather+than_c` and `_then_c`, the order is the meaning.
_COORDINATIONS = frozenset(["conj", "_and_c", "_or_c", "_nor_c", "_but_c", "_as+well+as_c", "_plus_c"])
_BETWEEN_CONJUNCTS = ("cc", "punct")  # UD hangs these on whichever conjunct comes next
_AMR_CONJUNCTIONS = ("and", "or")
_AMR_OPERAND = re.compile(r"op\d+")


class Roles:
    """Edges between nodes, for look-up."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        self.edges = list(edges)
        self._known = set(self.edges)
        self._joined = {(head, dependent) for head, dependent, _ in self.edges}
        self.dependents: dict[tuple[int, str], list[int]] = defaultdict(list)
        for head, dependent, relation in self.edges:
            self.dependents[head, relation].append(dependent)

    def has(self, head: int, dependent: int, relation: str) -> bool:
        return (head, dependent, relation) in self._known

    def joins(self, head: int, dependent: int) -> bool:
        return (head, dependent) in self._joined


class GraphRoles(Roles):
    """`edges` are the graph's, in its order, each under its label in the active voice."""

    def __init__(self, text: str, graph: Graph, control: str, lexicon: Lexicon) -> None:
        spans = spans_of(graph)
        self.text, self.spans, self.lexicon = text, spans, lexicon
        self.words = node_words(text, graph)
        self.keys = [lexicon.word_key(word) for word in self.words]
        self.order = nodes_in_text_order(spans, range(len(spans)))
        self.word_order = Roles((left, right, "") for left, right in pairwise(self.order))
        self.given_edges = apply_control(control, text, range(len(spans)), edges_of(graph), spans)
        tops = graph.get("tops")
        self.tops = set(tops) if tops is not None and control == "none" else set()
        super().__init__(self._relabelled(self.given_edges))
        self.neighbours: list[set[int]] = [set() for _ in spans]
        for head, dependent, _ in self.edges:
            self.neighbours[head].add(dependent)
            self.neighbours[dependent].add(head)
        self._first_conjunct = self._find_first_conjuncts()
        self._coordinations = {
            (self._first_conjunct[head], relation) for head, _, relation in self.edges if relation in _COORDINATIONS
        }
        self._between_conjuncts = {
            (self._first_conjunct[head], dependent)
            for head, dependent, relation in self.edges
            if relation in _BETWEEN_CONJUNCTS
        }
        self._modified = {(dependent, relation) for head, dependent, relation in self.edges if self._is_modifier(head)}
        self._is_dm = graph.get("formalism") == "dm"

    def _relabelled(self, edges: list[Edge]) -> Iterable[Edge]:
        """DM and AMR give a passive the active's edges. UD does not, and AMR numbers its conjuncts."""
        have_objects = {head for head, _, relation in edges if relation == "obj"}
        ranked = {head for head, cc, relation in edges if relation == "cc" and self.keys[cc] in ("rather", "instead")}
        for head, dependent, relation in edges:
            if relation == "conj" and dependent in ranked:
                relation = "conj:rather"
            elif relation == "nsubj:pass":
                relation = "iobj" if head in have_objects else "obj"
            elif relation == "obl:agent":
                relation = "nsubj"
            elif self.words[head] in _AMR_CONJUNCTIONS and _AMR_OPERAND.fullmatch(relation):
                relation = "op"
            yield head, dependent, relation

    def _find_first_conjuncts(self) -> list[int]:
        """For each node, the one that stands for its coordination (in AMR, the conjunction), or else itself."""
        later = defaultdict(list)
        for head, dependent, relation in self.edges:
            if relation in _COORDINATIONS or relation == "op":
                later[head].append(dependent)
        first = list(range(len(self.words)))
        seen = set()
        for start in sorted(later.keys() - {node for nodes in later.values() for node in nodes}):
            queue = [start]
            for node in queue:
                if node not in seen:
                    seen.add(node)
                    first[node] = start
                    queue += later.get(node, [])
        return first

    def is_negation(self, node: int) -> bool:
        return self.keys[node] in self.lexicon.negations

    def are_conjuncts(self, one: int, other: int) -> bool:
        return self._first_conjunct[one] == self._first_conjunct[other]

    def has(self, head: int, dependent: int, relation: str) -> bool:
        """Conjuncts are joined each to each, and share the edges that the graph gives only to the first."""
        first_head = self._first_conjunct[head]
        if super().has(head, dependent, relation):
            return True
        if self.are_conjuncts(head, dependent):
            return (first_head, relation) in self._coordinations
        if relation in _BETWEEN_CONJUNCTS:
            return (first_head, dependent) in self._between_conjuncts
        if super().has(head, self._first_conjunct[dependent], relation):
            return self._governs_later_conjuncts(head, dependent, relation)
        return super().has(first_head, dependent, relation) and self._serves_later_conjuncts(dependent, head, relation)

    def _governs_later_conjuncts(self, head: int, conjunct: int, relation: str) -> bool:
        """In "red apples and green pears" the pears are not red, and a negation may well be the first conjunct's."""
        has_its_own = (conjunct, relation) in self._modified and self._is_modifier(head)
        return not (has_its_own or self.is_negation(head))

    def _serves_later_conjuncts(self, dependent: int, conjunct: int, relation: str) -> bool:
        """DM gives the subject of "sang and danced" to both verbs. A tree can give it only to the first."""
        if self._is_dm or (conjunct, relation) in self.dependents or self.is_negation(dependent):
            return False
        first = self._first_conjunct[conjunct]
        return not self.spans[first][0] < self.spans[dependent][0] < self.spans[conjunct][0]

    def _is_modifier(self, node: int) -> bool:
        return len(self.neighbours[node]) == 1 and node not in self.tops


def node_words(text: str, graph: Graph) -> list[str]:
    """Each node's concept, or else the text under it."""
    if graph.get("concepts") is not None and len(graph["concepts"]) > 0:
        is_amr = graph.get("formalism") == "amr"
        return concept_texts(graph) if is_amr else list(graph["concepts"])
    return [text[start:end] for start, end in spans_of(graph)]
