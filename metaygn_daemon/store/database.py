"""Opening a SQLite file and bringing it up to date."""

import sqlite3
import time
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from msgspec import Struct

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import private_folder

JOURNAL_MIGRATIONS = Path(__file__).with_name("migrations")
LOG_EMPTYING_TRIES = 10
UNWIPED_SUFFIX = ".unwiped"
OLDEST_SQLITE = (3, 35)  # which brought RETURNING


class NewerDatabaseError(MetaygnError):
    code = "newer_database"


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        raise MetaygnError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and MetaYGN needs {needed} or later. "
            "Install it under a newer Python, as with `uv tool install --managed-python`."
        )


def open_database(path: Path, migrations: Path = JOURNAL_MIGRATIONS) -> sqlite3.Connection:
    """A connection in autocommit mode, after applying each NNN_name.sql that the file has not had."""
    require_sqlite()
    scripts = sorted(migrations.glob("[0-9]*.sql"))
    private_folder(path.parent)
    if path.exists():
        _refuse_newer(path, len(scripts))
    else:
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, isolation_level=None, timeout=5, check_same_thread=False)
    try:
        connection.row_factory = sqlite3.Row
        # A WAL commit at NORMAL survives the death of the process; only a power cut can take the last few.
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        # The commit that passes this many pages waits for the disk, so `checkpoint` tries to come first.
        connection.execute("PRAGMA wal_autocheckpoint = 4000")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        for number, script in enumerate(scripts, 1):
            if _version(connection) < number:
                _migrate(connection, number, script)
    except BaseException:
        connection.close()
        raise
    return connection


def open_scratch_database(migrations: Path = JOURNAL_MIGRATIONS) -> sqlite3.Connection:
    """A database that lives in memory."""
    require_sqlite()
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    for number, script in enumerate(sorted(migrations.glob("[0-9]*.sql")), 1):
        _migrate(connection, number, script)
    return connection


def open_reader(path: Path) -> sqlite3.Connection:
    """A connection that cannot write. No lock holds it up."""
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    connection.row_factory = sqlite3.Row
    return connection


def lock_patience(connection: sqlite3.Connection) -> float:
    """The seconds for which a write waits for another connection's."""
    return int(connection.execute("PRAGMA busy_timeout").fetchone()[0]) / 1000


def set_lock_patience(connection: sqlite3.Connection, seconds: float) -> None:
    connection.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")


def is_locked_out(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def transaction(connection: sqlite3.Connection) -> AbstractContextManager[None]:
    """All or nothing. Inside another transaction, it joins that one."""
    return nullcontext() if connection.in_transaction else _Transaction(connection)


class _Transaction(Struct):
    """Every hook waits for one, and a connection's own context would compile its COMMIT each time."""

    connection: sqlite3.Connection

    def __enter__(self) -> None:
        self.connection.execute("BEGIN IMMEDIATE")

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self.connection.execute("COMMIT")
        finally:
            self.connection.rollback()  # does nothing after a commit


def file_of(connection: sqlite3.Connection) -> str:
    """Empty for a database in memory."""
    return str(connection.execute("PRAGMA database_list").fetchone()[2])


def checkpoint(path: Path, mode: str = "PASSIVE") -> bool:
    """Move the write-ahead log into the database, waiting for nobody. False if something was in the way."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=0)) as connection:
        return not connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[0]


def empty_log(path: Path) -> bool:
    """Take deleted text out of the write-ahead log. Returns False if another program goes on reading it.

    SQLite's own wait for readers would lock every writer out meanwhile, so this waits between tries.
    If it gives up, it leaves a marker beside the database, for `remains.finish_wiping`.
    """
    marker = path.with_name(path.name + UNWIPED_SUFFIX)
    for _ in range(LOG_EMPTYING_TRIES):
        if checkpoint(path, "TRUNCATE"):
            marker.unlink(missing_ok=True)
            return True
        time.sleep(0.05)
    marker.touch(mode=0o600)
    return False


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _refuse_newer(path: Path, known: int) -> None:
    with closing(open_reader(path)) as reader:
        if (found := _version(reader)) > known:
            raise NewerDatabaseError(
                f"{path} was written by a newer MetaYGN (schema {found}; this one knows {known}) "
                "and was left untouched. Upgrade MetaYGN."
            )


def _migrate(connection: sqlite3.Connection, number: int, script: Path) -> None:
    with transaction(connection):
        if _version(connection) >= number:  # another process got there first
            return
        statement = ""
        for line in script.read_text().splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                connection.execute(statement)
                statement = ""
        connection.execute(f"PRAGMA user_version = {number}")
