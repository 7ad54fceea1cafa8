"""Taking sessions out of the journal, because they are old or because the user asks."""

import sqlite3
from collections.abc import Iterable

from metaygn_daemon.store import team_lessons
from metaygn_daemon.store.database import transaction

SESSIONS_ALWAYS_KEPT = 20  # so that a clock set far ahead cannot empty the journal at once
SESSIONS_PER_SWEEP = 50
EVENTS_PER_STEP = 50
_OF_A_PROJECT = ("tasks", "lessons", "flakes", "passed_commands")
_OUTLAST_RETENTION = (*_OF_A_PROJECT, "unfiled_notes", "trials", "skill_runs", "teacher_spend", "proxy_turns")
_GO_WITH_EVENTS = ("usage", "costs", "stopped_calls")


def expired_sessions(connection: sqlite3.Connection, before: float) -> list[str]:
    rows = connection.execute(
        "SELECT id FROM sessions WHERE last_seen < ? AND NOT task_open "
        "AND number <= (SELECT max(number) FROM sessions) - ? LIMIT ?",
        (before, SESSIONS_ALWAYS_KEPT, SESSIONS_PER_SWEEP),
    )
    return [row[0] for row in rows]


def find_sessions(connection: sqlite3.Connection, session_id: str, project: str) -> list[str]:
    """Those that only the proxy saw included."""
    query = (
        "SELECT id FROM sessions WHERE id = ?1 OR project = nullif(?2, '') "
        "UNION SELECT session_id FROM proxy_turns "
        "WHERE session_id = ?1 OR json_extract(CAST(patch AS TEXT), '$.project') = nullif(?2, '')"
    )
    return [row[0] for row in connection.execute(query, (session_id, project))]


def remove_some_events(connection: sqlite3.Connection, session_id: str) -> bool:
    """Whether more are left. The session itself goes with the last of them."""
    with transaction(connection):
        removed = connection.execute(
            "DELETE FROM events WHERE id IN (SELECT events.id FROM events JOIN sessions ON session = number "
            "WHERE sessions.id = ? LIMIT ?)",
            (session_id, EVENTS_PER_STEP),
        )
        if removed.rowcount == EVENTS_PER_STEP:
            return True
        connection.execute("DELETE FROM sessions WHERE id = ?", (session_id,))
        for table in _GO_WITH_EVENTS:
            connection.execute(f"DELETE FROM {table} WHERE session_id = ?", (session_id,))
    return False


def remove_traces(connection: sqlite3.Connection, session_ids: Iterable[str], project: str) -> None:
    """What was learned from these sessions or this project."""
    keys = [(session_id,) for session_id in session_ids]
    with transaction(connection):
        for table in (*_OUTLAST_RETENTION, *_GO_WITH_EVENTS):
            connection.executemany(f"DELETE FROM {table} WHERE session_id = ?", keys)
        for table in _OF_A_PROJECT if project else ():
            connection.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
        team_lessons.forget_tellings(connection, project)
        connection.execute("DELETE FROM checkouts WHERE folder = ?", (project,))
