"""The entries that each background job has yet to see."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import Literal, NamedTuple

from metaygn_daemon.memory.store import reading
from metaygn_daemon.memory.store.connections import AMONG, listed

Job = Literal["words", "vectors", "links", "scrub", "team"]


class Batch(NamedTuple):
    turns: list[int]
    entries: list[int]
    documents: list[reading.Document]  # without the entries that were deleted


def queue(db: Connection, entry: int, *jobs: Job) -> None:
    """An entry that is queued again takes a new turn, so finishing its old one does not clear it."""
    db.executemany("REPLACE INTO backlog (job, entry) VALUES (?, ?)", [(job, entry) for job in jobs])


def queue_scrub(db: Connection) -> None:
    """Text is gone whose words the index still holds."""
    queue(db, 0, "scrub")


def queue_everything(db: Connection, job: Job) -> None:
    db.execute("DELETE FROM backlog WHERE job = ?", (job,))
    db.execute("INSERT INTO backlog (job, entry) SELECT ?, id FROM entries ORDER BY id DESC", (job,))


def oldest(db: Connection, job: Job, limit: int) -> list[tuple[int, int]]:
    """Turns, each with its entry."""
    rows = db.execute("SELECT turn, entry FROM backlog WHERE job = ? ORDER BY turn LIMIT ?", (job, limit))
    return [(turn, entry) for turn, entry in rows]


def take(db: Connection, job: Job, most_entries: int, most_characters: int) -> Batch:
    """The oldest work. It stays queued until it is finished."""
    batch = Batch([], [], [])
    for turn, entry in oldest(db, job, most_entries):
        batch.turns.append(turn)
        batch.entries.append(entry)
        if document := reading.document(db, entry):
            batch.documents.append(document)
            if (most_characters := most_characters - len(document.content) - len(document.context)) < 0:
                break
    return batch


def last_turn(db: Connection, job: Job) -> int:
    return int(db.execute("SELECT max(turn) FROM backlog WHERE job = ?", (job,)).fetchone()[0] or 0)


def finish(db: Connection, turns: Iterable[int]) -> None:
    db.execute(f"DELETE FROM backlog WHERE turn {AMONG}", (listed(turns),))


def waiting(db: Connection, job: Job, entries: Iterable[int]) -> dict[int, int]:
    """Those of the entries that are queued, each with its turn."""
    query = f"SELECT entry, turn FROM backlog WHERE job = ? AND entry {AMONG}"
    return dict(db.execute(query, (job, listed(entries))).fetchall())


def size(db: Connection, *jobs: Job) -> int:
    query = f"SELECT count(DISTINCT entry) FROM backlog WHERE job {AMONG}"
    return int(db.execute(query, (listed(jobs),)).fetchone()[0])
