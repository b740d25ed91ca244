"""One job at a time in a folder. The system drops the lock of a process that dies, so a killed job blocks nothing."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..modeling.errors import InputError

LOCK_FILE = "_lock"


def lock_folder(folder: Path) -> BaseFileLock:
    """The caller releases it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(
            f"{folder} is in use by a job that is running. Wait for it, or choose another --output_dir."
        ) from error
    return lock


def refuse_if_locked(folder: Path) -> None:
    """For a quick answer, which creates nothing."""
    if (folder / LOCK_FILE).exists():
        lock_folder(folder).release()
