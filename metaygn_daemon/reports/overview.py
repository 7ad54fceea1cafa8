"""What the dashboard sums up. No query reads more than a few of the events themselves."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.verdicts import InterventionKind, Permission
from metaygn_daemon.store.database import open_reader
from metaygn_daemon.store.journal import NOT_A_PROBE, Entry
from metaygn_daemon.trajectories.entries import iso_time

_NOTES = msgspec.json.encode([*Permission, *InterventionKind]).decode()
_OF_NOTE = (
    "note IN (SELECT value FROM json_each(:notes)) AND time >= :since "
    "AND session NOT IN (SELECT number FROM sessions WHERE demo)"
)
_ACTIVE = "(SELECT id FROM sessions WHERE last_seen >= :since AND NOT demo)"
_ENDINGS = f"""
SELECT ending FROM trajectories WHERE session_id IN {_ACTIVE} AND timestamp >= :iso
UNION ALL
SELECT json_extract(CAST(episode AS TEXT), '$.ending') FROM held_episodes
WHERE session_id IN {_ACTIVE} AND json_extract(CAST(episode AS TEXT), '$.closed_at') >= :since
"""
_TOKENS = f"""
SELECT sum(input) AS input, sum(output) AS output, sum(cache_read) AS cache_read,
    sum(cache_write) AS cache_write
FROM usage WHERE session_id IN {_ACTIVE} AND time >= :since
"""


@contextmanager
def snapshot(database: Path) -> Iterator[sqlite3.Connection]:
    """The database as it is at one moment, for reading in another thread while hooks go on writing."""
    with closing(open_reader(database)) as connection:
        connection.execute("BEGIN")
        yield connection


def latest_session_ids(connection: sqlite3.Connection, limit: int) -> list[str]:
    """By their last event. The probes that `doctor` sends are nobody's work."""
    query = f"SELECT id FROM sessions WHERE {NOT_A_PROBE} ORDER BY last_seen DESC LIMIT ?"
    return [row[0] for row in connection.execute(query, (limit,))]


def latest_projects(connection: sqlite3.Connection, limit: int) -> list[str]:
    query = (
        "SELECT project FROM sessions WHERE project != '' AND NOT demo "
        "GROUP BY project ORDER BY max(last_seen) DESC LIMIT ?"
    )
    return [row[0] for row in connection.execute(query, (limit,))]


def session_ids_starting(connection: sqlite3.Connection, prefix: str, limit: int) -> list[str]:
    query = "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10FFFF) ORDER BY id LIMIT ?2"
    return [row[0] for row in connection.execute(query, (prefix, limit))]


def tally(connection: sqlite3.Connection, since: float) -> dict[str, Any]:
    """Demos are left out."""
    values = {"since": since, "iso": iso_time(since), "notes": _NOTES}
    notes = connection.execute(f"SELECT note, count(*) FROM events WHERE {_OF_NOTE} GROUP BY note", values)
    tasks = "SELECT count(*) AS ended, coalesce(sum(verified), 0) AS verified FROM tasks WHERE ended_at >= ?"
    tokens = dict(connection.execute(_TOKENS, values).fetchone())
    return {
        "notes": dict(notes.fetchall()),
        "endings": Counter(ending for (ending,) in connection.execute(_ENDINGS, values)),
        "tasks": dict(connection.execute(tasks, (since,)).fetchone()),
        "tokens": None if tokens["input"] is None else tokens,
        "latest": _latest_of_note(connection, values),
    }


def _latest_of_note(connection: sqlite3.Connection, values: dict[str, Any]) -> list[dict[str, Any]]:
    rows = connection.execute(
        "SELECT e.id, s.id AS session_id, project, time, note, entry "
        "FROM events e JOIN sessions s ON s.number = e.session WHERE e.id IN ("
        f"SELECT id FROM events WHERE {_OF_NOTE} AND note NOT IN ('context', 'recall') "
        "ORDER BY time DESC LIMIT 6"
        ") ORDER BY time DESC",
        values,
    )
    events = [dict(row) for row in rows]
    for event in events:
        entry = msgspec.json.decode(event.pop("entry"), type=Entry)
        check = entry.verdict.check
        failing = check.failures[0].subject if check and check.failures else ""
        event["about"] = one_line(failing or (entry.calls[-1].call if entry.calls else entry.text), 120)
    return events
