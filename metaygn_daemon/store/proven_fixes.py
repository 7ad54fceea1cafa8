"""The fixes that `prove` has proved, one a session, as they are exported."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

_PAGE = 8


class ProvenFix(NamedTuple):
    session_id: str
    project: str
    timestamp: str
    instance: bytes | None = None
    problem: str | None = None  # why it gives no instance


class ProvenFixes:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def keep(self, fix: ProvenFix) -> None:
        """A session's earlier instance is still sound, so only another instance replaces it."""
        self._sql(
            """INSERT INTO proven_fixes VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET
                timestamp = excluded.timestamp, instance = excluded.instance, problem = excluded.problem
            WHERE excluded.instance NOT NULL OR instance IS NULL""",
            fix,
        )

    def matching(self, condition: str, *values: object) -> Iterator[ProvenFix]:
        """The condition is one for records, so each fix stands as an episode that was fixed."""
        query = f"""SELECT number, session_id, project, timestamp, instance, problem
            FROM (SELECT rowid AS number, *, 'trajectory' AS kind, 'fixed' AS ending FROM proven_fixes)
            WHERE number > ? AND ({condition}) ORDER BY number LIMIT {_PAGE}"""
        last = 0
        while page := self._sql(query, (last, *values)).fetchall():
            yield from (ProvenFix(*row[1:]) for row in page)
            last = page[-1][0]

    def erase_session(self, session_id: str) -> int:
        return self._sql("DELETE FROM proven_fixes WHERE session_id = ?", (session_id,)).rowcount

    def erase_project(self, project: str) -> int:
        return self._sql("DELETE FROM proven_fixes WHERE project = ?", (project,)).rowcount
