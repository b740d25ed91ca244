"""Values by key in an SQLite file of the cache, which is made again if it is damaged."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import datasets

from .cache import cache_folder, report_damage

logger = logging.getLogger(__name__)

_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)"


class Store:
    """Without a `name` it lasts as long as the process. `decode` raises `ValueError` for a damaged value."""

    def __init__(self, name: str | None, decode: Callable[[bytes], Any]) -> None:
        self.path, self.decode = cache_folder() / f"{name}.sqlite" if name else None, decode
        self._connections: dict[int, sqlite3.Connection] = {}  # by process, as one must not cross a fork

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connections": {}}

    def get(self, key: bytes) -> Any:
        """`None` if it has no such key."""
        with self._mending_damage():
            rows = self.database().execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchall()
            return self.decode(rows[0][0]) if rows else None
        return None

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._mending_damage(), self.database() as database:
            database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", entries.items())

    def database(self) -> sqlite3.Connection:
        if os.getpid() not in self._connections:
            self._connections[os.getpid()] = self._open()
        return self._connections[os.getpid()]

    def _open(self) -> sqlite3.Connection:
        if self.path and datasets.is_caching_enabled():
            try:
                self.path.touch(0o600)
                with self._mending_damage():
                    return _connect(str(self.path))
                return _connect(str(self.path))
            except (OSError, sqlite3.Error) as error:
                logger.warning("Cannot use the cache %s (%s); going on without it.", self.path, error)
        return _connect("")  # a temporary file

    @contextmanager
    def _mending_damage(self) -> Iterator[None]:
        """Damage ends the block, and empties the file."""
        try:
            yield
        except (sqlite3.DatabaseError, ValueError) as error:
            # Python's own errors, such as for a value that is no UTF-8, have no code of SQLite's.
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if self.path is None or not code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise
            if connection := self._connections.pop(os.getpid(), None):
                connection.close()
            report_damage(self.path)
            self.path.write_bytes(b"")  # Windows cannot delete it while another store has it open


def _connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=600, check_same_thread=False)
    try:
        connection.execute(_SCHEMA)
    except BaseException:
        connection.close()
        raise
    return connection
