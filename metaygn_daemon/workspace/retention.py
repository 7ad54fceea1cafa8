"""Keeping the store within its caps, and taking sessions and projects out of it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.settings.snapshots import MEGABYTE, SnapshotSettings
from metaygn_daemon.store.database import empty_log, transaction
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.workspace.history import (
    DATABASE_NAME,
    PROOFS_NAME,
    RUNS_NAME,
    History,
    session_file_name,
    store_of,
)

LEFT_FREE = 200 * MEGABYTE  # of the disk, for everything else
PRUNED_TO = 0.8  # of the cap, so that there is room for the next snapshot
DAY = 86_400
# Over the cap, history goes in these steps, the oldest first. The last ten minutes are never given up.
_AGES = (7 * DAY, 3 * DAY, DAY, 6 * 3600, 3600, 600)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def stores(home: Home) -> list[Path]:
    return sorted(database.parent for database in home.snapshots.glob(f"*/{DATABASE_NAME}"))


def size(home: Home) -> int:
    """In bytes, of all projects together."""
    total = 0
    for folder, _, names in os.walk(home.snapshots):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.stat(f"{folder}/{name}").st_size
    return total


def room(home: Home, settings: SnapshotSettings) -> int:
    """How many more bytes may be stored."""
    # SQLite writes everything twice, first to its log.
    on_disk = (shutil.disk_usage(home.snapshots).free - LEFT_FREE) // 2
    return min(on_disk, int(settings.max_store_mb * MEGABYTE) - size(home))


def sweep(home: Home, settings: SnapshotSettings, now: float) -> None:
    limit = settings.retention_days * DAY
    for age in (limit, *(age for age in _AGES if age < limit)):
        for store in stores(home):
            with _opened(store) as history:
                if history:
                    _prune(history, int((now - age) * 1_000_000))
        if size(home) <= settings.max_store_mb * MEGABYTE * PRUNED_TO:
            return


def forget_project(home: Home, project: str) -> bool:
    """Returns whether anything was stored."""
    store = store_of(home, project)
    if not store.is_dir():
        return False
    with FileLock(store):
        shutil.rmtree(store)
    return True


def forget_session(home: Home, session_id: str) -> bool:
    """Remove its timeline, and the bytes that only its changes held. Returns whether anything was stored."""
    found = False
    for store in stores(home):
        with _opened(store) as history:
            if history and history.has_session(session_id):
                found = True
                _remove_session(history, session_id)
    return found


def projects_of(home: Home, session_start: str) -> list[str]:
    """The projects that have a session whose id begins like this."""
    projects = []
    for store in stores(home):
        with suppress(NotFoundError, sqlite3.DatabaseError), closing(History(store)) as history:
            if any(session.startswith(session_start) for session in history.sessions()):
                projects.append(history.root)
    return projects


@contextmanager
def _opened(store: Path) -> Iterator[History | None]:
    """Under its lock. A damaged store can give nothing back, and is removed so that a new one can begin."""
    if not store.is_dir():
        yield None
        return
    with FileLock(store):
        try:
            history = History(store)
        except (sqlite3.DatabaseError, NotFoundError) as error:
            if isinstance(error, sqlite3.DatabaseError) and not is_damage(error):
                raise
            shutil.rmtree(store)
            yield None
            return
        with closing(history):
            yield history


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _DAMAGED


def _prune(history: History, cutoff: int) -> None:
    """Drop what is older than this number."""
    for file in (*history.store.glob(f"{PROOFS_NAME}/*"), *history.store.glob(f"{RUNS_NAME}/*")):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime_ns // 1000 < cutoff:
                file.unlink()
    connection = history.connection
    if connection.execute("SELECT clock FROM project").fetchone()[0] < cutoff:
        shutil.rmtree(history.store)
        return
    if not connection.execute("SELECT 1 FROM moments WHERE number < ?", (cutoff,)).fetchone():
        return
    with transaction(connection):
        connection.execute("DELETE FROM moments WHERE number < ?", (cutoff,))
        connection.execute("DELETE FROM changes WHERE snapshot < ?", (cutoff,))
        connection.execute(
            "DELETE FROM snapshots WHERE number < (SELECT max(number) FROM snapshots WHERE number < ?)",
            (cutoff,),
        )
        _remove_unused(history)
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _remove_session(history: History, session_id: str) -> None:
    if history.sessions() == [session_id]:
        shutil.rmtree(history.store)
        return
    (history.store / PROOFS_NAME / session_file_name(session_id)).unlink(missing_ok=True)
    shutil.rmtree(history.store / RUNS_NAME, ignore_errors=True)
    connection = history.connection
    with transaction(connection):
        # The changes stay, as nobody's, for other sessions' snapshots are counted back through them.
        connection.execute(
            "UPDATE changes SET moment = 0 WHERE moment IN (SELECT number FROM moments WHERE session = ?)",
            (session_id,),
        )
        connection.execute("DELETE FROM moments WHERE session = ?", (session_id,))
        _remove_unused(history)
    empty_log(history.store / DATABASE_NAME)


def _remove_unused(history: History) -> None:
    history.connection.execute(
        "DELETE FROM entries WHERE named_only "
        "AND path NOT IN (SELECT path FROM changes WHERE moment IS NOT 0) "
        "AND NOT EXISTS (SELECT 1 FROM moments WHERE running)"
    )
    history.contents.remove_unused()
