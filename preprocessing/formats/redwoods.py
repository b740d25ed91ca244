"""Read a Redwoods treebank profile, and convert its analyses to DM graphs. Needs PyDelphin."""

import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from ...modeling.errors import InputError
from ...modeling.graph import Graph, Span, graph_over_words
from ...modeling.parser_words import split_words
from ..extras import import_extra

logger = logging.getLogger(__name__)


# Wikipedia profiles write a link as ⌊>text>⌋ and a heading as ⌊=text¦2=⌋: a marker inside each bracket.
_MARKUP = re.compile(r"⌊.|(?:¦[^⌊⌋]*|[^⌊])⌋")
_LEAF = re.compile(r'\("(?:[^"\\]|\\.)*"((?: \d+ "[^"\\]*(?:\\.[^"\\]*)*")+)\)')
_TOKEN_OFFSET = re.compile(r'\+(?:FROM|TO) (?:#\d+=)?\\"(\d+)\\"')

# Abstract predicates that a word can carry.
_LEXICAL = frozenset(
    "abstr_deg basic_card card cop_id dofm dofw ellipsis_expl ellipsis_ref elliptical_n excl fraction generic_entity "
    "interval little-few_a manner mofy much-many_a named named_n ne_x neg numbered_hour ord part_of person person_n "
    "place_n polite pron season superl temp thing time time_n year_range yofc".split()
)
# Predicates that only stand for one of their arguments.
_TRANSPARENT = {"nominalization": "ARG1", "eventuality": "ARG1", "comp_equal": "ARG1", "unknown": "ARG"}
# Predicates that become an edge ARG2 → ARG1, and that edge's label.
_RELATIONAL = {
    **{name: name for name in ("compound", "appos", "poss", "measure", "subord", "parenthetical")},
    "of_p": "of",
    "unspec_manner": "manner",
    "with_p": "instrument",
}
_ARITHMETIC = ("times", "plus")
# The 2025 grammar's names for predicates of the 1214 grammar, from which official DM derives.
_OLD_NAMES = {
    "more_comp": "comp",
    "_more_x_comp": "comp",
    "_as_x_comp": "comp_equal",
    "basic_numbered_hour": "numbered_hour",
    **{f"_{word}_x_comp": f"comp_{word}" for word in ("so", "too", "less", "enough")},
}
_ROLE = re.compile(r"ARG\d|BV")


def is_profile(path: Path) -> bool:
    return (path / "relations").is_file()


def read_redwoods(profile: Path) -> Iterator[tuple[str, Graph]]:
    """Yield each annotated sentence, without markup, and the DM graph derived from its gold MRS."""
    delphin_error = import_extra("delphin.exceptions", "redwoods", "Reading a Redwoods profile").PyDelphinException
    from delphin import tsdb

    unreadable = []
    try:
        database = tsdb.Database(profile)
        texts = dict(database.select_from("item", ("i-id", "i-input")))
        for item, derivation, mrs in database.select_from("result", ("parse-id", "derivation", "mrs")):
            try:
                yield _convert(texts[item], derivation or "", mrs or "")
            except (delphin_error, KeyError, IndexError, StopIteration):
                unreadable.append(item)
    except (delphin_error, OSError, EOFError, UnicodeError, KeyError, IndexError) as error:
        raise InputError(f"{profile}: not a readable Redwoods profile: {error}") from error
    if unreadable:
        logger.warning(
            "%s: left out %d items with an ill-formed MRS: %s", profile, len(unreadable), " ".join(unreadable)
        )


def _convert(marked_text: str, derivation: str, mrs: str) -> tuple[str, Graph]:
    from delphin import eds
    from delphin.codecs import simplemrs

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyDelphin warns of each analysis without a usable top
        reduced = eds.from_mrs(simplemrs.decode(mrs), predicate_modifiers=True)
    text, new_offset = strip_markup(marked_text)

    def moved(start: int, end: int) -> Span:
        return new_offset[min(max(start, 0), len(marked_text))], new_offset[min(max(end, 0), len(marked_text))]

    nodes = {node.id: EdsNode(node.predicate, moved(node.cfrom, node.cto), node.edges) for node in reduced.nodes}
    leaf_offsets = ([int(offset) for offset in _TOKEN_OFFSET.findall(leaf)] for leaf in _LEAF.findall(derivation))
    leaves = [moved(min(offsets), max(offsets)) for offsets in leaf_offsets if offsets]
    return text, derive_dm(text, nodes, reduced.top, leaves)


def strip_markup(text: str) -> tuple[str, list[int]]:
    """Return the plain text, and the new position of each old offset."""
    kept = [True] * len(text)
    for match in _MARKUP.finditer(text):
        kept[match.start() : match.end()] = [False] * len(match[0])
    plain = "".join(character for character, keep in zip(text, kept, strict=True) if keep)
    return plain, list(accumulate(kept, initial=0))


@dataclass
class EdsNode:
    predicate: str
    span: Span
    arguments: dict[str, str]  # role → node id


def derive_dm(text: str, nodes: dict[str, EdsNode], top: str | None, leaves: Sequence[Span]) -> Graph:
    """Project an EDS graph onto the words of `text`. `leaves` are the spans of the derivation's lexical entries."""
    return _Reduction(text, nodes, leaves).graph(top)


class _Reduction:
    def __init__(self, text: str, nodes: dict[str, EdsNode], leaves: Sequence[Span]) -> None:
        self.text = text
        self.words = split_words(text)
        self.leaves = leaves
        self.nodes = {
            name: EdsNode(_OLD_NAMES.get(node.predicate, node.predicate), node.span, _normal_arguments(node))
            for name, node in nodes.items()
        }
        self.node_words = {name: self._words_of(node) for name, node in self.nodes.items()}

    def graph(self, top: str | None) -> Graph:
        labels: dict[tuple[int, int], str] = {}
        # Where a pair of words gets two labels the first wins, so structural edges go before `mwe`.
        candidates = [edge for name in self.nodes for edge in self._edges_from(name)]
        candidates += [(words[-1], word, "mwe") for words in self.node_words.values() for word in words[:-1]]
        for source, target, label in candidates:
            if source is not None and target is not None and source != target:
                labels.setdefault((source, target), label)
        top_word = self._head_word(top)
        edges = [(source, target, label) for (source, target), label in labels.items()]
        return graph_over_words(self.text, self.words, edges, [] if top_word is None else [top_word], "dm")

    def _words_of(self, node: EdsNode) -> list[int]:
        """The words that carry a node, its head last; none if the node is not lexical."""
        if not node.predicate.startswith("_"):
            lexical = node.predicate in _LEXICAL or _is_comparative(node.predicate)
            if not lexical:
                return []
        start, end = node.span
        covered = [index for index, (first, last) in enumerate(self.words) if first < end and start < last]
        covered = [index for index in covered if any(map(str.isalnum, self._spelling(index)))] or covered[:1]
        if not covered:
            return []
        if not node.predicate.startswith("_"):
            # A phrase-wide node, such as an imperative's subject, belongs to no word.
            start, end = max(start, self.words[covered[0]][0]), min(end, self.words[covered[-1]][1])
            if not any(first <= start and end <= last for first, last in self.leaves):
                return []
        if len(covered) > 1 and self._spelling(covered[-1]).lower() in ("n't", "n’t", "not"):
            contracted = self.words[covered[-2]][1] == self.words[covered[-1]][0]
            if contracted:
                return covered[-1:] if node.predicate == "neg" else covered[:-1]
        return covered

    def _spelling(self, word: int) -> str:
        start, end = self.words[word]
        return self.text[start:end]

    def _head_word(self, name: str | None) -> int | None:
        """The word that a node stands for."""
        seen = set()
        while name is not None and name in self.nodes and name not in seen:
            seen.add(name)
            node = self.nodes[name]
            role = _stands_for(node)
            if role is None:
                return self.node_words[name][-1] if self.node_words[name] else None
            name = node.arguments.get(role)
        return None

    def _edges_from(self, name: str) -> list[tuple[int | None, int | None, str]]:
        node = self.nodes[name]
        word = {role: self._head_word(argument) for role, argument in node.arguments.items()}
        if label := _relational_label(node.predicate):
            return [(word.get("ARG2"), word.get("ARG1"), label)]
        if _is_coordination(node):
            return [(word["ARG1"], word["ARG2"], "conj" if node.predicate == "implicit_conj" else node.predicate)]
        if node.predicate in _ARITHMETIC:
            return [(word.get("ARG2"), word.get("ARG3"), node.predicate), (word.get("ARG3"), word.get("ARG1"), "ARG1")]
        if not self.node_words[name]:
            return []
        head = self.node_words[name][-1]
        return [(head, word[role], _edge_label(node.predicate, role)) for role in word if _ROLE.fullmatch(role)]


def _normal_arguments(node: EdsNode) -> dict[str, str]:
    arguments = dict(node.arguments)
    for side, role in (("L", "ARG1"), ("R", "ARG2")):
        if conjunct := arguments.get(f"{side}-HNDL") or arguments.get(f"{side}-INDEX"):
            arguments[role] = conjunct
    return arguments


def _stands_for(node: EdsNode) -> str | None:
    if _relational_label(node.predicate):
        return "ARG2"
    if _is_coordination(node):
        return "ARG1"
    return "ARG3" if node.predicate in _ARITHMETIC else _TRANSPARENT.get(node.predicate)


def _relational_label(predicate: str) -> str | None:
    if predicate.startswith("loc_"):
        return "loc"
    return "temp" if predicate.startswith("temp_loc") else _RELATIONAL.get(predicate)


def _is_coordination(node: EdsNode) -> bool:
    conjunction = node.predicate == "implicit_conj" or (node.predicate[0] == "_" and node.predicate.endswith("_c"))
    return conjunction and "ARG1" in node.arguments and "ARG2" in node.arguments


def _is_comparative(predicate: str) -> bool:
    return predicate == "comp" or predicate.startswith("comp_")


def _edge_label(predicate: str, role: str) -> str:
    if _is_comparative(predicate):
        return {"ARG1": predicate, "ARG2": "than"}.get(role, role)
    return {"neg": "neg", "part_of": "part"}.get(predicate, role) if role == "ARG1" else role
