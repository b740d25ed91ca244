"""Anchor an AMR graph's concepts and constants in its sentence, with amrlib's rule-based word aligner."""

from collections import defaultdict
from functools import lru_cache

import penman
import regex
from scipy.optimize import linear_sum_assignment

from ...modeling.errors import InputError
from ...modeling.graph import Graph, Span, edges_of
from ...modeling.inputs_wordpieces import concept_text
from ..extras import import_extra

MAX_ALIGNED_NODES = 2_000
MAX_ALIGNED_WORDS = 2_000

_PURPOSE = "Aligning AMR graphs with their text"
_TOKEN = regex.compile(r"(?i)n['’]t\b|can(?=not\b)|\d+(?:[.,]\d+)+|(?:(?!n['’]t\b)\w)+|;")
_LEMMAS = {
    **dict.fromkeys(["n't", "n’t", "never", "no", "without", "neither", "nor", "none"], "not"),
    **{"my": "i", "mine": "i", "myself": "i", "your": "you", "yourself": "you", "its": "it", "itself": "it"},
    **{"him": "he", "his": "he", "himself": "he", "her": "she", "herself": "she"},
    **{
        "us": "we",
        "our": "we",
        "them": "they",
        "their": "they",
        "themselves": "they",
        "these": "this",
        "those": "that",
    },
    **{"can": "possible", "ca": "possible", "could": "possible", "must": "obligate", "should": "recommend"},
}
_EXACT, _FUZZY = 10**6, 4  # the shortest common prefix that counts as a match


def align_amr(text: str, graph: Graph) -> Graph:
    """Each word anchors one node at most. Nodes that no word expresses stay unanchored."""
    import_extra("amrlib.alignments.rbw_aligner", "amr", _PURPOSE)
    tokens = [match.span() for match in _TOKEN.finditer(text)]
    if len(graph["concepts"]) > MAX_ALIGNED_NODES or len(tokens) > MAX_ALIGNED_WORDS:
        raise InputError(
            f"the limit for aligning an AMR is {MAX_ALIGNED_NODES:,} nodes and {MAX_ALIGNED_WORDS:,} words"
        )
    wiki_titles = {target for _, target, role in edges_of(graph) if role == "wiki"}
    wanted = {
        node: concept_text(concept).lower()
        for node, concept in enumerate(graph["concepts"])
        if node not in wiki_titles and concept.strip('" ') and concept != "multi-sentence"
    }
    anchors = _match_phrases(text, wanted)
    # Exact matches go first, or an early node's rough match would take a later node's word.
    for min_prefix in (_EXACT, _FUZZY):
        free = _free(tokens, list(anchors.values()))
        left = {node: concept for node, concept in wanted.items() if node not in anchors}
        matched = _match_words(left, [text[start:end] for start, end in free], min_prefix)
        anchors.update({node: free[word] for node, word in matched.items()})
    _place_repeats(text, graph, anchors, _free(tokens, list(anchors.values())))
    spans = [anchors.get(node, (0, 0)) for node in range(len(graph["concepts"]))]
    return {**graph, "starts": [start for start, _ in spans], "ends": [end for _, end in spans]}


def _free(spans: list[Span], taken: list[Span]) -> list[Span]:
    return [(start, end) for start, end in spans if not any(first < end and start < last for first, last in taken)]


def _match_phrases(text: str, wanted: dict[int, str]) -> dict[int, Span]:
    """Concepts of several words, such as "New York" or at-least, which the aligner would miss."""
    anchors: dict[int, Span] = {}
    for node, concept in wanted.items():
        parts = regex.findall(r"\w+|[^\w\s-]", concept)
        if len(parts) > 1:
            pattern = r"(?<!\w)" + r"[\s-]*".join(map(regex.escape, parts)) + r"(?!\w)"
            found = [match.span() for match in regex.finditer(pattern, text, regex.IGNORECASE)]
            if free := _free(found, list(anchors.values())):
                anchors[node] = free[0]
    return anchors


def _match_words(wanted: dict[int, str], words: list[str], min_prefix: int) -> dict[int, int]:
    from amrlib.alignments.rbw_aligner import RBWAligner

    if not wanted or not words:
        return {}
    # As a flat list of concepts, each constant is a node too, and no role takes a word. The aligner strips the "-01".
    triples = [("root", ":instance", "multi-sentence")]
    for node, concept in wanted.items():
        triples += [("root", ":op", f"n{node}"), (f"n{node}", ":instance", f"{concept}-01")]
    flat = penman.Graph(triples, epidata={triple: [] for triple in triples})
    aligner = RBWAligner(
        flat, [word[:100] for word in words], [_lemma(word) for word in words], fuzzy_min_ml=min_prefix
    )
    return {int(found.triple[0][1:]): word for word, found in enumerate(aligner.alignments) if found is not None}


@lru_cache(maxsize=100_000)
def _lemma(word: str) -> str:
    word = word.lower().replace(",", "")
    return _LEMMAS.get(word) or import_extra("simplemma", "amr", _PURPOSE).lemmatize(word, lang="en").lower()


def _place_repeats(text: str, graph: Graph, anchors: dict[int, Span], free: list[Span]) -> None:
    """The aligner hands out a repeated word in graph order. Give each node the occurrence nearest to its neighbours."""
    nodes_of, places_of = defaultdict(list), defaultdict(list)
    for node, (start, end) in anchors.items():
        nodes_of[_lemma(text[start:end])].append(node)
    for start, end in sorted([*anchors.values(), *free]):
        places_of[_lemma(text[start:end])].append((start, end))
    neighbours = defaultdict(set)
    for source, target, _ in edges_of(graph):
        neighbours[source].add(target)
        neighbours[target].add(source)
    for lemma, nodes in nodes_of.items():
        places = places_of[lemma]
        if len(places) > 1:
            landmarks = anchors.keys() - set(nodes)
            costs = []
            for node in nodes:
                near = (
                    neighbours[node] & landmarks
                    or {far for next in neighbours[node] for far in neighbours[next]} & landmarks
                )
                costs.append([sum(abs(start - anchors[other][0]) for other in near) for start, _ in places])
            for row, column in zip(*linear_sum_assignment(costs), strict=True):
                anchors[nodes[row]] = places[column]
