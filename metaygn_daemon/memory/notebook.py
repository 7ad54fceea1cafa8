"""The memory as the engine uses it: filing notes and recalling them, in memory.db alone.

The worker is not started for either. It finds what was filed in its backlog when it next runs.
"""

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import msgspec
import structlog

from metaygn_daemon.memory.shapes import Record
from metaygn_daemon.memory.store import cues, projects, retention, writing
from metaygn_daemon.memory.store.connections import MIGRATIONS
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.recall import Note, Pointer
from metaygn_daemon.store.database import open_database, open_scratch_database, transaction


def open_notebook(path: Path | None) -> Connection:
    """Without a path, one that lives in memory."""
    return open_database(path, MIGRATIONS) if path else open_scratch_database(MIGRATIONS)


def bring_up_to_date(db: Connection) -> None:
    with transaction(db):
        projects.unite_checkouts(db)
        cues.fill_in(db)


def record_of(note: Note) -> dict[str, Any]:
    fields = msgspec.structs.asdict(note)
    moment = fields.pop("time")
    return fields | {"created_at": datetime.fromtimestamp(moment, UTC).isoformat() if moment else ""}


def file_notes(db: Connection, notes: Iterable[Note]) -> None:
    for note in notes:
        try:
            prepared = writing.prepare(msgspec.convert(record_of(note), Record)) if note.content else None
        except (BadInputError, msgspec.ValidationError):  # it must not hold up those behind it
            structlog.get_logger().exception("a note is unfit for the memory", session=note.session_id)
            continue
        with transaction(db):
            if prepared:
                writing.add(db, prepared, time.time())
            else:
                gone = db.execute("SELECT id FROM entries WHERE source = ?", (note.source,)).fetchall()
                writing.delete(db, [entry for (entry,) in gone])


def is_due_for_tidying(db: Connection) -> bool:
    return bool(time.time() - db.execute("SELECT tidied_at FROM facts").fetchone()[0] >= retention.DAY)


def recall(db: Connection, folder: str, session_id: str, prompt: str, told: list[int]) -> list[Pointer]:
    """For an empty prompt, the latest task."""
    project = projects.find_project(db, folder)
    if project is None:
        return []
    if not prompt:
        return cues.latest_task(db, project, session_id)
    return cues.pointers_for(db, project, prompt, session_id, told)
