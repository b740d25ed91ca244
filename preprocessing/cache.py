"""Where tables, graphs and frozen states are cached, and how a damaged cache is noticed and rebuilt."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
from datasets.fingerprint import Hasher, get_temporary_cache_files_directory
from filelock import FileLock
from tqdm.auto import tqdm

from ..modeling.errors import InputError
from .file_types import refuse_pipe
from .mapped_files import release_pages
from .output import private_folder, write_text, written_whole

logger = logging.getLogger(__name__)


_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)"


def cache_folder() -> Path:
    return private_folder(Path(datasets.config.HF_DATASETS_CACHE, "sift_hf"))


def writable_cache_folder() -> Path:
    """For what has to be on disk: a temporary folder stands in if the cache is off or cannot be written."""
    if datasets.is_caching_enabled() and os.access(cache_folder(), os.W_OK | os.X_OK):
        return cache_folder()
    return Path(get_temporary_cache_files_directory())


def content_hash(paths: Iterable[Path]) -> str:
    """A hash of the files' bytes, in order. A folder stands for the files in it."""
    digest = hashlib.sha256()
    for path in paths:
        refuse_pipe(path)
        for file in sorted(item for item in path.rglob("*") if item.is_file()) if path.is_dir() else [path]:
            try:
                with file.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from error
    return digest.hexdigest()[:16]


def cached_file(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's file of that name. `build` writes it, unless it is there and as it was written."""
    path = writable_cache_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    checksum = Path(f"{path}.checksum")
    with FileLock(f"{path}.lock"):
        if path.exists() and checksum.exists():
            if checksum.read_bytes() == content_hash([path]).encode():
                return path
            report_damage(path)
        with written_whole(path, private=True) as scratch:
            build(scratch)
        write_text(checksum, content_hash([path]))
    return path


def map_rows(split: Any, function: Callable[..., Any], identity: object, **options: Any) -> Any:
    """`split.map`, for a function of batches that keeps every row. `identity` and the rows decide its result.

    `datasets` would hash the function, which changes with use and not with edits to its code, and would trust a cached
    result that is cut short.
    """
    if not isinstance(split, datasets.Dataset):
        return split.map(function, **options)
    options["new_fingerprint"] = Hasher.hash(repr([split._fingerprint, identity]))
    calls = 0
    # Our commands turn off the bars of `datasets`, which leave a line for every step, however short.
    in_command = logger.isEnabledFor(logging.INFO) and datasets.are_progress_bars_disabled()
    bar = tqdm(desc=options.get("desc"), total=len(split), unit=" rows", delay=2, leave=False, disable=not in_command)

    def counted(*arguments: Any) -> Any:
        nonlocal calls
        calls += 1
        columns = function(*arguments)
        if calls > 1:
            release_pages(split)
        bar.update(len(next(iter(columns.values()))))
        return columns

    def checked(mapped: datasets.Dataset) -> datasets.Dataset | None:
        """A damaged result is let go of, since Windows cannot replace a file that is mapped into memory."""
        if not calls:  # it came from the cache; checking brings much of a file into memory
            mapped.data.validate()
        return mapped if len(mapped) == len(split) else None

    def private(mapped: datasets.Dataset) -> datasets.Dataset:
        """`datasets` writes it beside the split's own files, which may be outside our folder."""
        for file in mapped.cache_files if calls else ():
            if file not in split.cache_files:
                with suppress(OSError):
                    Path(file["filename"]).chmod(0o600)
        return mapped

    try:
        with bar:
            if (mapped := checked(split.map(counted, **options))) is not None:
                return private(mapped)
    except (pa.ArrowException, OSError):
        if calls:  # so the cache played no part
            raise
    report_damage(options.get("cache_file_name") or split._get_cache_file_path(options["new_fingerprint"]))
    return private(split.map(counted, **options, load_from_cache_file=False))


def report_damage(path: object) -> None:
    logger.warning("The cache file %s is damaged, so it is made again.", path)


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
