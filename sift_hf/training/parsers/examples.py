"""Turn a graph bank into the parser's training batches."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from tqdm.auto import tqdm

from ...modeling.batching import group_by_length
from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Edge, Graph, edges_of, spans_of
from ...modeling.parser_arc_scoring import NO_ARC, ArcProbabilities
from ...modeling.parser_inputs import WordEncoder
from ...modeling.parser_words import split_words
from ...preprocessing.formats.graph_files import read_graphs
from ...preprocessing.text_files import plain_or_gzipped
from .scores import Bank


class BankSentence(NamedTuple):
    words: list[str]
    edges: list[Edge]
    tops: list[int]

    def is_attached(self, word: int) -> bool:
        return word in self.tops or any(word in edge[:2] for edge in self.edges)


class Lesson(NamedTuple):
    """A sentence with a teacher's scores in place of a graph."""

    words: list[str]
    probabilities: ArcProbabilities

    def is_attached(self, word: int) -> bool:
        return self.probabilities.values[(self.probabilities.arcs[:, :2] == word + 1).any(axis=1)].sum() > 0.5


Example = TypeVar("Example", bound=BankSentence | Lesson)


def read_banks(folder: str, *groups: list[str] | None) -> list[dict[str, Bank]]:
    # `read_graphs` looks at each file at once and reads it later, so a wrong name fails before minutes of reading.
    readers = {name: read_graphs(plain_or_gzipped(Path(folder, name))) for names in groups for name in names or []}
    banks = {
        name: list(reader) for name, reader in tqdm(readers.items(), desc="Reading graph banks", disable=not readers)
    }
    return [{name: banks[name] for name in names or []} for names in groups]


def choose_structure(banks: Mapping[str, Bank], asked: str | None) -> tuple[str, str]:
    """The banks' one formalism, and "tree" or "graph"."""
    formalisms = {graph["formalism"] for bank in banks.values() for _, graph in bank}
    if len(formalisms) != 1:
        raise InputError(f"the graph banks must hold one formalism, not {sorted(formalisms)}")
    [formalism] = formalisms
    if formalism in ("amr", "eds", "ucca"):
        raise InputError(f"a biaffine parser links words, and the nodes of {formalism} graphs are not words")
    structure = asked or ("tree" if formalism == "ud" else "graph")
    for name, bank in banks.items():
        if not bank:
            raise InputError(f"{name} holds no graphs")
        for text, graph in bank if structure == "tree" else []:
            if sorted(graph["targets"] + graph["tops"]) != list(range(len(graph["starts"]))):
                raise InputError(f"{name}: not a tree, where each word has one head: {excerpt(text)}")
    return formalism, structure


def to_sentence(text: str, graph: Graph, structure: str) -> BankSentence:
    """A tree brings its own words. A graph is moved onto the parser's, each node to the last word that it covers."""
    if structure == "tree":
        return BankSentence(graph["concepts"], edges_of(graph), graph["tops"])
    words = split_words(text)
    word_of = {
        node: index
        for node, (start, end) in enumerate(spans_of(graph))
        for index, (first, last) in enumerate(words)
        if max(start, first) < min(end, last)
    }
    edges = [
        (word_of[source], word_of[target], relation)
        for source, target, relation in edges_of(graph)
        if source in word_of and target in word_of and word_of[source] != word_of[target]
    ]
    tops = [word_of[top] for top in graph.get("tops", []) if top in word_of]
    return BankSentence([text[start:end] for start, end in words], edges, tops)


def letters(text: str) -> str:
    """A text without what differs between editions of a corpus: spacing, quotes and other punctuation."""
    return "".join(filter(str.isalnum, text))


def find_relations(sentences: Sequence[BankSentence]) -> list[str]:
    relations = sorted({relation for sentence in sentences for _, _, relation in sentence.edges})
    if not relations:
        raise InputError("the graph banks have no edges between anchored nodes to train on")
    return relations


def find_single_relations(sentences: Sequence[BankSentence]) -> list[str]:
    """The relations that a head repeats in under 1% of their edges."""
    edges, heads = Counter[str](), Counter[str]()
    for sentence in sentences:
        edges.update(relation for _, _, relation in sentence.edges)
        heads.update(relation for _, relation in {(head, relation) for head, _, relation in sentence.edges})
    return sorted(relation for relation in edges if heads[relation] > 0.99 * edges[relation])


def respell(sentence: BankSentence | Lesson) -> BankSentence | Lesson:
    """Now and then, write a sentence as careless text has it: in one letter case, or without its last stop.

    Spacing and the kind of quotes need no such training: the splitter and `plain_spelling` erase them.
    """
    words, draw = sentence.words, random.random()
    if draw < 0.13:
        words = [word.lower() if draw < 0.12 else word.upper() for word in words]
    last = len(words) - 1
    if random.random() < 0.1 and last > 0 and words[last] == "." and not sentence.is_attached(last):
        words = words[:last]
    return sentence._replace(words=words)


def make_batches(sentences: Sequence[Example], encode: WordEncoder, max_tokens: int, seed: int) -> list[list[Example]]:
    """Batches of about equal cost. Each is one row to the Trainer, which shuffles, shards and resumes them."""
    shuffled = random.Random(seed).sample(sentences, len(sentences))
    groups = group_by_length([encode.length(sentence.words) for sentence in shuffled], max_tokens)
    return [[shuffled[index] for index in group] for group in groups]


class ParserCollator:
    def __init__(self, encode: WordEncoder, relations: Sequence[str], careless: bool = False) -> None:
        self.careless = careless
        self.encode = encode
        self.relation_ids = {relation: index for index, relation in enumerate(relations)}

    def __call__(self, batches: Sequence[Sequence[BankSentence | Lesson]]) -> dict[str, torch.Tensor]:
        sentences = [respell(sentence) if self.careless else sentence for batch in batches for sentence in batch]
        labels = self._gold_labels(sentences)
        if any(isinstance(sentence, Lesson) for sentence in sentences):
            labels = self._as_probabilities(labels, sentences)
        inputs = {**self.encode([sentence.words for sentence in sentences]), "labels": labels}
        return {name: torch.from_numpy(array) for name, array in inputs.items()}

    def _gold_labels(self, sentences: Sequence[BankSentence | Lesson]) -> np.ndarray:
        size = 1 + max(len(sentence.words) for sentence in sentences)
        labels = np.full((len(sentences), size, size), NO_ARC, dtype=np.int64)
        for row, sentence in enumerate(sentences):
            if isinstance(sentence, BankSentence):
                for source, target, relation in sentence.edges:
                    labels[row, source + 1, target + 1] = self.relation_ids[relation]
                for top in sentence.tops:
                    labels[row, 0, top + 1] = 0
        return labels

    def _as_probabilities(self, gold: np.ndarray, sentences: Sequence[BankSentence | Lesson]) -> np.ndarray:
        """[batch, head, dependent, relation], in which a gold arc is certain."""
        probabilities = (gold[..., None] == np.arange(len(self.relation_ids))).astype(np.float32)
        for row, sentence in enumerate(sentences):
            if isinstance(sentence, Lesson):
                arcs, values = sentence.probabilities
                kept = arcs[:, :2].max(axis=1) <= len(sentence.words)  # `respell` may have cut the last
                probabilities[(row, *arcs[kept].T)] = values[kept]
        return probabilities
