"""Opening the journal whatever state the disk is in, because the guard must answer regardless."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.store.database import file_of, open_database, open_scratch_database

_DAMAGE = frozenset({sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB})


class Storage(NamedTuple):
    connection: sqlite3.Connection
    durable: bool = True
    trouble: str = ""  # what the person must be told


def open_storage(path: Path) -> Storage:
    """A damaged database is set aside, never overwritten. An unusable one gives way to one in memory."""
    try:
        if connection := _open_unless_damaged(path):
            return Storage(connection)
        kept = set_aside(path, "damaged")
        _marker(path).unlink(missing_ok=True)
        trouble = f"its database was damaged, so it is now at {kept} and a new one was begun"
        return Storage(open_database(path), trouble=trouble)
    except (OSError, sqlite3.Error) as error:
        trouble = f"it cannot write to {path} ({error}), so it saves nothing until you run `metaygn start`"
        return Storage(open_scratch_database(), durable=False, trouble=trouble)


def note_if_damaged(connection: sqlite3.Connection, error: sqlite3.Error) -> bool:
    """Damage deep in a file shows only when it is read. The next start then checks the whole of it."""
    if not _is_damage(error):
        return False
    with suppress(OSError, sqlite3.Error):
        _marker(Path(file_of(connection))).touch()
    return True


def set_aside(path: Path, why: str) -> Path:
    """Rename a file or folder, and a database's write-ahead log with it."""
    stem = f"{path.name}.{why}-{time.strftime('%Y%m%d-%H%M%S')}"
    kept = path.with_name(stem)
    for copy in range(2, 1000):
        if not kept.exists():
            break
        kept = path.with_name(f"{stem}-{copy}")
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    return kept


def _open_unless_damaged(path: Path) -> sqlite3.Connection | None:
    try:
        if _marker(path).exists():
            with closing(open_database(path)) as suspect:
                if suspect.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    return None
            _marker(path).unlink()
        return open_database(path)
    except sqlite3.DatabaseError as error:
        if _is_damage(error):
            return None
        raise


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def _marker(path: Path) -> Path:
    return path.with_name(f"{path.name}.suspect")
