"""memory.db, for a process with several threads."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from metaygn_daemon.store.database import empty_log, open_database, transaction

MIGRATIONS = Path(__file__).parent.with_name("migrations")

# Takes `listed(...)` as its one parameter, so that a list may be of any length.
AMONG = "IN (SELECT value FROM json_each(?))"


def listed(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()
        self._writing = threading.RLock()

    @property
    def current(self) -> sqlite3.Connection:
        """This thread's own."""
        if not hasattr(self._local, "connection"):
            with self._writing:
                self._local.connection = open_database(self._path, MIGRATIONS)
        connection: sqlite3.Connection = self._local.connection
        return connection

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One unchanging view, for as many statements as it takes."""
        self.current.execute("BEGIN")
        with self.current:
            yield self.current

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Writers queue here, where SQLite's own lock would time out behind a large one."""
        with self._writing, transaction(self.current):
            yield self.current

    def scrub(self) -> None:
        """Deleted text is overwritten in the file, but stays in the write-ahead log until this."""
        with self._writing:
            empty_log(self._path)
