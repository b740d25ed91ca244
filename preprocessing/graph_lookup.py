"""Graph files as a parser: each text's graph is looked up."""

import copy
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..modeling.errors import InputError, excerpt
from ..modeling.graph import Graph, empty_graph
from .anchors import collapsed, move_anchors, without_spacing
from .graph_files import read_graphs
from .text_files import content_hash

logger = logging.getLogger(__name__)

# Part of the fingerprint: raise it when the same files start to give other graphs.
_READER_VERSION = 1


class GraphLookup:
    """Matches by text, never by position. White space, quotes and dashes may differ; anchors move to fit."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.names = ", ".join(map(str, paths))
        self._same_words: dict[str, tuple[str, Graph]] = {}
        self._same_characters: dict[str, tuple[str, Graph]] = {}
        formalisms: dict[str, Path] = {}
        repeated = set()
        for path in paths:
            for text, graph in read_graphs(path):
                formalisms.setdefault(graph["formalism"], path)
                if len(formalisms) > 1:
                    found = " and ".join(f"{name} in {file}" for name, file in formalisms.items())
                    raise InputError(f"the graph files mix formalisms: {found}")
                if collapsed(text) in self._same_words:
                    repeated.add(collapsed(text))
                self._same_words.setdefault(collapsed(text), (text, graph))
                self._same_characters.setdefault(without_spacing(text), (text, graph))
        if not formalisms:
            raise InputError(f"{self.names}: no graphs")
        if repeated:
            logger.warning("%d texts have several graphs in %s; the first of each is used.", len(repeated), self.names)
        [self.formalism] = formalisms
        self.fingerprint = f"files{_READER_VERSION}-{content_hash(paths)}"

    def require(self, texts: Iterable[str]) -> None:
        """Raise unless every text has a graph. A blank text needs none."""
        missing = dict.fromkeys(
            text for text in texts if text.strip() and without_spacing(text) not in self._same_characters
        )
        if missing:
            count = "1 text has" if len(missing) == 1 else f"{len(missing):,} texts have"
            raise InputError(f"{count} no graph in {self.names}, such as {excerpt(next(iter(missing)), 200)}")

    def __call__(self, texts: Sequence[str]) -> list[Graph]:
        self.require(texts)
        return [self._find(text) if text.strip() else empty_graph(self.formalism) for text in texts]

    def _find(self, text: str) -> Graph:
        spelling, graph = self._same_words.get(collapsed(text)) or self._same_characters[without_spacing(text)]
        return copy.deepcopy(move_anchors(graph, spelling, text))
