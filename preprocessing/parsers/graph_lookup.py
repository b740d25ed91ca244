"""Graph files as a parser: each text's graph is looked up."""

import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph, empty_graph
from ..anchors import collapsed, move_anchors, without_spacing
from ..cache import writable_cache_folder
from ..formats.graph_files import read_graphs
from ..output import written_whole
from ..text_files import content_hash
from .graph_cache import text_hash

logger = logging.getLogger(__name__)

# Part of the fingerprint: raise it when the same files start to give other graphs.
_READER_VERSION = 1


class GraphLookup:
    """Matches by text, never by position. White space, quotes and dashes may differ; anchors move to fit.

    The files are read once, into an index in the cache, so that their size costs no memory.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.names = ", ".join(map(str, paths))
        self.fingerprint = f"files{_READER_VERSION}-{content_hash(paths)}"
        self._index = writable_cache_folder() / f"{self.fingerprint}.sqlite"
        self._connections: dict[int, sqlite3.Connection] = {}  # by process, as one must not cross a fork
        if not self._index.exists():
            with written_whole(self._index) as scratch, closing(sqlite3.connect(scratch)) as database, database:
                _build_index(database, paths)
        self.formalism, repeated = self._query("SELECT formalism, repeated FROM summary")
        if repeated:
            logger.warning("%d texts have several graphs in %s; the first of each is used.", repeated, self.names)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connections": {}}

    def require(self, texts: Iterable[str]) -> None:
        """Raise unless every text has a graph. A blank text needs none."""
        has_graph = "SELECT 1 FROM graphs WHERE characters = ?"
        missing = dict.fromkeys(
            text for text in texts if text.strip() and not self._query(has_graph, text_hash(without_spacing(text)))
        )
        if missing:
            count = "1 text has" if len(missing) == 1 else f"{len(missing):,} texts have"
            raise InputError(f"{count} no graph in {self.names}, such as {excerpt(next(iter(missing)), 200)}")

    def __call__(self, texts: Sequence[str]) -> list[Graph]:
        self.require(texts)
        return [self._find(text) if text.strip() else empty_graph(self.formalism) for text in texts]

    def _find(self, text: str) -> Graph:
        same_words_first = "SELECT content FROM graphs WHERE characters = ? ORDER BY words != ?, rowid"
        [content] = self._query(same_words_first, text_hash(without_spacing(text)), text_hash(collapsed(text)))
        spelling, graph = json.loads(content)
        return move_anchors(graph, spelling, text)

    def _query(self, query: str, *values: bytes) -> Any:
        if os.getpid() not in self._connections:
            self._connections[os.getpid()] = sqlite3.connect(self._index, check_same_thread=False)
        return self._connections[os.getpid()].execute(f"{query} LIMIT 1", values).fetchone()


def _build_index(database: sqlite3.Connection, paths: Sequence[Path]) -> None:
    database.execute("CREATE TABLE graphs (words BLOB UNIQUE, characters BLOB, content TEXT, repeated INTEGER)")
    insert = "INSERT INTO graphs VALUES (?, ?, ?, 0) ON CONFLICT (words) DO UPDATE SET repeated = 1"
    formalisms: dict[str, Path] = {}
    for path in paths:
        for text, graph in read_graphs(path):
            formalisms.setdefault(graph["formalism"], path)
            if len(formalisms) > 1:
                found = " and ".join(f"{name} in {file}" for name, file in formalisms.items())
                raise InputError(f"the graph files mix formalisms: {found}")
            keys = text_hash(collapsed(text)), text_hash(without_spacing(text))
            database.execute(insert, (*keys, json.dumps([text, graph], separators=(",", ":"))))
    if not formalisms:
        raise InputError(f"{', '.join(map(str, paths))}: no graphs")
    database.execute("CREATE INDEX by_characters ON graphs (characters)")
    database.execute(
        "CREATE TABLE summary AS SELECT ? AS formalism, SUM(repeated) AS repeated FROM graphs", [*formalisms]
    )
