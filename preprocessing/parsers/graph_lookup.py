"""Graph files as a parser: each text's graph is looked up."""

import json
import logging
import os
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph, Span
from ...modeling.parser_words import split_words
from ..anchors import collapsed, join_graphs, move_anchors, without_spacing
from ..cache import cached_file, content_hash
from ..formats.entries import BadGraph
from ..formats.graph_files import read_entries
from .graph_cache import text_hash

logger = logging.getLogger(__name__)

# Part of the cache keys: raise it when a correction makes the same files give other graphs.
_READER_VERSION = 2


class GraphLookup:
    """Matches by text, never by position. White space, quotes and dashes may differ; anchors move to fit.

    The files are read once, into an index in the cache, so that their size costs no memory.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.names = ", ".join(map(str, paths))
        self.fingerprint = f"files1-{content_hash(paths)}"  # as released runs and studies record it
        self.cache_key = f"{self.fingerprint}-{_READER_VERSION}"
        self._index = cached_file(f"{self.cache_key}.sqlite", partial(_build_index, paths))
        self._connections: dict[int, sqlite3.Connection] = {}  # by process, as one must not cross a fork
        self.formalism, repeated, self._longest = self._query("SELECT formalism, repeated, longest FROM summary")
        if repeated:
            logger.warning("%d texts have several graphs in %s; the first of each is used.", repeated, self.names)
        if first := self._query("SELECT fault, (SELECT COUNT(*) FROM faults) FROM faults ORDER BY rowid"):
            logger.warning("%d graphs cannot be read, and fail any row that needs them. The first: %s", *first[::-1])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connections": {}}

    def require(self, texts: Iterable[str]) -> None:
        """Raise unless every text has a graph. A blank text needs none."""
        missing = list(dict.fromkeys(text for text in texts if self._known_parts(text) is None))
        if missing:
            count = "1 text has" if len(missing) == 1 else f"{len(missing):,} texts have"
            fault = self._fault(missing[0])
            cause = f", whose graph cannot be read: {fault}" if fault else ""
            raise InputError(f"{count} no graph in {self.names}, such as {excerpt(missing[0], 200)}{cause}")

    def __call__(self, texts: Sequence[str]) -> list[Graph]:
        self.require(texts)
        return [
            join_graphs(
                [(start, self._find(text[start:end])) for start, end in self._known_parts(text) or []], self.formalism
            )
            for text in texts
        ]

    def _known_parts(self, text: str) -> list[Span] | None:
        """The text as a whole if the files have it, or else as a run of their sentences."""
        if not text.strip():
            return []
        if self._has("graphs", text):
            return [(0, len(text))]
        return None if self._has("faults", text) else self._tile(text, ["graphs"])

    def _tile(self, text: str, tables: list[str]) -> list[Span] | None:
        """A sentence may end after punctuation or at a line break. Longer ones are tried first."""
        ends = [end for _, end in split_words(text) if not text[end - 1].isalnum() or text[end : end + 1] in "\r\n"]
        ends = sorted({*ends, len(text.rstrip())})
        came_from, pending = {0: 0}, [0]
        while pending and ends[-1] not in came_from:
            start = pending.pop()
            for end in map(ends.__getitem__, range(bisect_right(ends, start), len(ends))):
                if len(without_spacing(text[start:end])) > self._longest:
                    break
                if end not in came_from and any(self._has(table, text[start:end]) for table in tables):
                    came_from[end] = start
                    pending.append(end)
        parts, end = [], ends[-1]
        while end and end in came_from:
            parts.append((came_from[end], end))
            end = came_from[end]
        return parts[::-1] or None

    def _fault(self, text: str) -> str | None:
        """Of the bad graph that the text, or one of its sentences, would have."""
        for start, end in [(0, len(text)), *(self._tile(text, ["graphs", "faults"]) or [])]:
            if found := self._query("SELECT fault FROM faults WHERE characters = ?", _key(text[start:end])):
                return found[0]
        return None

    def _has(self, table: str, text: str) -> bool:
        return bool(self._query(f"SELECT 1 FROM {table} WHERE characters = ?", _key(text)))

    def _find(self, text: str) -> Graph:
        same_words_first = "SELECT content FROM graphs WHERE characters = ? ORDER BY words != ?, rowid"
        [content] = self._query(same_words_first, _key(text), text_hash(collapsed(text)))
        spelling, graph = json.loads(content)
        return move_anchors(graph, spelling, text)

    def _query(self, query: str, *values: bytes) -> Any:
        if os.getpid() not in self._connections:
            self._connections[os.getpid()] = sqlite3.connect(self._index, check_same_thread=False)
        with closing(self._connections[os.getpid()].execute(f"{query} LIMIT 1", values)) as cursor:
            return cursor.fetchone()


def _key(text: str) -> bytes:
    return text_hash(without_spacing(text))


def _build_index(paths: Sequence[Path], target: Path) -> None:
    with closing(sqlite3.connect(target)) as database, database:
        database.execute("CREATE TABLE graphs (words BLOB UNIQUE, characters BLOB, content TEXT, repeated INTEGER)")
        database.execute("CREATE TABLE faults (characters BLOB, fault TEXT)")
        formalism, longest = _insert_entries(database, paths)
        for table in ("graphs", "faults"):
            database.execute(f"CREATE INDEX {table}_by_characters ON {table} (characters)")
        summary = "SELECT ? AS formalism, ? AS longest, SUM(repeated) AS repeated FROM graphs"
        database.execute(f"CREATE TABLE summary AS {summary}", (formalism, longest))


def _insert_entries(database: sqlite3.Connection, paths: Sequence[Path]) -> tuple[str, int]:
    """Returns the graphs' formalism, and the length of the longest text."""
    insert = "INSERT INTO graphs VALUES (?, ?, ?, 0) ON CONFLICT (words) DO UPDATE SET repeated = 1"
    formalisms: dict[str, Path] = {}
    longest = 0
    for path in paths:
        for entry in read_entries(path):
            if isinstance(entry, BadGraph):
                text = entry.text or ""
                database.execute(
                    "INSERT INTO faults VALUES (?, ?)", (_key(text), entry.fault.encode(errors="replace").decode())
                )
            else:
                text, graph = entry
                formalisms.setdefault(graph["formalism"], path)
                content = json.dumps([text, graph], separators=(",", ":"))
                database.execute(insert, (text_hash(collapsed(text)), _key(text), content))
            longest = max(longest, len(without_spacing(text)))
            if len(formalisms) > 1:
                found = " and ".join(f"{name} in {file}" for name, file in formalisms.items())
                raise InputError(f"the graph files mix formalisms: {found}")
    if not formalisms:
        fault = database.execute("SELECT fault FROM faults").fetchone()
        raise InputError(fault[0] if fault else f"{', '.join(map(str, paths))}: no graphs")
    return next(iter(formalisms)), longest
