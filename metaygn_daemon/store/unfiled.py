"""Notes for the memory. Each is committed with its event, and waits here until it is filed."""

import sqlite3
from collections.abc import Iterable

import msgspec

from metaygn_daemon.model.recall import Note
from metaygn_daemon.store.database import transaction


def add(connection: sqlite3.Connection, note: Note) -> None:
    connection.execute(
        "REPLACE INTO unfiled_notes (source, session_id, note) VALUES (?, ?, ?)",
        (note.source, note.session_id, msgspec.json.encode(note)),
    )


def after(connection: sqlite3.Connection, last: int, limit: int = -1) -> dict[int, Note]:
    """By number. A note that is replaced gets a new one, so removing its old one loses nothing."""
    rows = connection.execute(
        "SELECT number, note FROM unfiled_notes WHERE number > ? ORDER BY number LIMIT ?", (last, limit)
    )
    return {number: msgspec.json.decode(note, type=Note) for number, note in rows}


def remove(connection: sqlite3.Connection, numbers: Iterable[int]) -> None:
    with transaction(connection):
        connection.executemany("DELETE FROM unfiled_notes WHERE number = ?", [(each,) for each in numbers])
