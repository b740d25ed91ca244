"""Parse each text once: graphs are kept on disk, by parser and text."""

import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import datasets

from ...modeling.encoder_batching import batched
from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import GRAPH_FORMAT_VERSION, Graph, Parser, check_graph
from ..cache import cache_folder, report_damage

logger = logging.getLogger(__name__)

_SCHEMA = "CREATE TABLE IF NOT EXISTS graphs (text_hash BLOB PRIMARY KEY, graph TEXT NOT NULL)"
_LISTS = ("starts", "ends", "concepts", "sources", "targets", "relations", "tops")


class CachedParser:
    """Wraps a parser. Its graphs come out checked, and with every field filled in.

    The store outlives the process if the parser has a `fingerprint`, so a second or an interrupted run parses only what
    is new. Unlike the cache of `datasets.map`, it also serves in-memory datasets and streams.
    """

    def __init__(self, parser: Parser) -> None:
        if not callable(parser):
            raise InputError(f"expected a parser, such as load_parser('dm'), got {excerpt(parser)}")
        self.parser = parser
        self.fingerprint: str | None = getattr(parser, "fingerprint", None) or None
        self.cache_key: str | None = getattr(parser, "cache_key", self.fingerprint)
        self.batch_size: int = getattr(parser, "batch_size", 1000)
        self.parsed = 0  # texts that the store did not have
        self._connections: dict[int, sqlite3.Connection] = {}  # by process, as one must not cross a fork

    @classmethod
    def of(cls, parser: Parser) -> "CachedParser":
        return parser if isinstance(parser, cls) else cls(parser)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connections": {}}

    def __call__(self, texts: list[str]) -> list[Graph]:
        try:
            return self._find_or_parse(texts)
        except _DamagedError:
            self._connections.pop(os.getpid()).close()
            self._empty_file()
            return self._find_or_parse(texts)

    def _find_or_parse(self, texts: list[str]) -> list[Graph]:
        found = {text: self._read(text) for text in texts}
        for batch in batched([text for text, graph in found.items() if graph is None], self.batch_size):
            answer = self.parser(batch)
            if not isinstance(answer, Iterable):
                raise InputError(f"a parser returns a list of graphs, not {type(answer).__name__}")
            graphs = list(answer)
            if len(graphs) != len(batch):
                raise InputError(f"the parser returned {len(graphs)} graphs for {len(batch)} texts")
            parsed = {text: self._complete(text, graph) for text, graph in zip(batch, graphs, strict=True)}
            self.store(parsed)
            self.parsed += len(parsed)
            found.update(parsed)
        return [cast(Graph, found[text]) for text in texts]

    def require(self, texts: Iterable[str]) -> None:
        """Let a parser that knows only some texts refuse the others, all at once."""
        if hasattr(self.parser, "require"):
            self.parser.require(texts)

    def store(self, graphs: Mapping[str, Graph]) -> None:
        with _noticing_damage(), self._database() as database:
            rows = [(text_hash(text), json.dumps(graph, separators=(",", ":"))) for text, graph in graphs.items()]
            database.executemany("INSERT OR IGNORE INTO graphs VALUES (?, ?)", rows)

    def _read(self, text: str) -> Graph | None:
        with _noticing_damage():
            query = "SELECT graph FROM graphs WHERE text_hash = ?"
            rows = self._database().execute(query, (text_hash(text),)).fetchall()
            return json.loads(rows[0][0]) if rows else None

    def _complete(self, text: str, graph: Any) -> Graph:
        with at(f"the parser's graph for {excerpt(text)}"):
            check_graph(graph, text)
        fields: dict[str, Any] = {name: _plain(graph.get(name)) for name in _LISTS}
        fields["formalism"] = graph.get("formalism") or getattr(self.parser, "formalism", None)
        return cast(
            Graph, {**fields, "parser": self.fingerprint or graph.get("parser"), "format_version": GRAPH_FORMAT_VERSION}
        )

    def _database(self) -> sqlite3.Connection:
        if os.getpid() not in self._connections:
            self._connections[os.getpid()] = self._open()
        return self._connections[os.getpid()]

    @property
    def _path(self) -> Path:
        return cache_folder() / f"graphs{GRAPH_FORMAT_VERSION}-{text_hash(str(self.cache_key)).hex()}.sqlite"

    def _open(self) -> sqlite3.Connection:
        if self.cache_key and datasets.is_caching_enabled():
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    return _connect(str(self._path))
                except _DamagedError:
                    self._empty_file()
                    return _connect(str(self._path))
            except (OSError, sqlite3.Error) as error:
                logger.warning("Cannot use the graph cache %s (%s); going on without it.", self._path, error)
        return _connect("")  # a temporary file

    def _empty_file(self) -> None:
        report_damage(self._path)
        self._path.write_bytes(b"")  # Windows cannot delete it while another parser has it open


class _DamagedError(Exception):
    pass


@contextmanager
def _noticing_damage() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, ValueError) as error:
        # Python's own errors, such as for a value that is no UTF-8, have no code of SQLite's.
        if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _DamagedError from error
        raise


def _connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=600, check_same_thread=False)
    try:
        with _noticing_damage():
            connection.execute(_SCHEMA)
    except BaseException:
        connection.close()
        raise
    return connection


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


def _plain(values: Sequence[Any] | None) -> list[Any]:
    return [str(value) if isinstance(value, str) else int(value) for value in ([] if values is None else values)]
