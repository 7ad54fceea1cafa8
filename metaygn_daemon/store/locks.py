"""Locks between processes. The system releases each when its holder dies, so none goes stale."""

import fcntl
import os
import time

_SECONDS_BETWEEN_TRIES = 0.02


class FileLock:
    """An exclusive lock on a file, which is created if need be, or on a folder.

    Entering raises BlockingIOError if another process still has it after `patience` seconds. Without a
    patience it waits for as long as it takes.
    """

    def __init__(self, path: str | os.PathLike[str], patience: float | None = None) -> None:
        self._path, self._patience = path, patience

    def __enter__(self) -> None:
        create = 0 if os.path.isdir(self._path) else os.O_CREAT
        self._descriptor = os.open(self._path, os.O_RDONLY | create, 0o600)
        try:
            self._acquire()
        except BaseException:
            os.close(self._descriptor)
            raise

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def _acquire(self) -> None:
        if self._patience is None:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            return
        deadline = time.monotonic() + self._patience
        while not _try_lock(self._descriptor, fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                raise BlockingIOError(f"another process holds the lock on {self._path}")
            time.sleep(_SECONDS_BETWEEN_TRIES)


def is_locked(path: str | os.PathLike[str]) -> bool:
    try:
        with open(path, "rb") as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
