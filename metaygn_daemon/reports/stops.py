"""The calls that the guard stopped, and what became of each."""

import sqlite3
from typing import Any

import msgspec

from metaygn_daemon.model.effects import StopDetails
from metaygn_daemon.model.verdicts import GuardVerdict
from metaygn_daemon.reports.session_status import is_over
from metaygn_daemon.store.journal import Journal

_SOURCE = "FROM stopped_calls c LEFT JOIN sessions s ON s.id = c.session_id WHERE time >= ?"
_NEVER_ALLOWED = "metaygn.allow-once"  # an agent may not allow its own calls, whatever anybody has clicked


def stops(
    connection: sqlite3.Connection, since: float, rule: str | None, limit: int, skip: int, now: float
) -> dict[str, Any]:
    """A call that was stopped again counts once. Demos are listed and marked, but not counted."""
    rules = f"SELECT rule, count(*) AS count {_SOURCE} AND demo IS NOT 1 GROUP BY rule ORDER BY 2 DESC, 1"
    rows = connection.execute(
        f"SELECT c.*, project, demo {_SOURCE} AND rule = coalesce(?, rule) "
        "ORDER BY time DESC, code LIMIT ? OFFSET ?",
        (since, rule, limit + 1, skip),
    ).fetchall()
    journal = Journal(connection)
    return {
        "rules": [dict(row) for row in connection.execute(rules, (since,))],
        "calls": [_stop(row, journal, now) for row in rows[:limit]],
        "next": skip + limit if len(rows) > limit else None,
    }


def _stop(row: sqlite3.Row, journal: Journal, now: float) -> dict[str, Any]:
    if row["details"]:
        details = msgspec.json.decode(row["details"], type=StopDetails)
    else:  # 0.1.0 kept no more than this
        details = StopDetails(None, "", (GuardVerdict(row["verdict"], row["rule"], row["reason"]),))
    session = journal.find(row["session_id"])
    is_open = session is not None and not session.demo and not is_over(session, now)
    is_forbidden = any(objection.rule == _NEVER_ALLOWED for objection in details.objections)
    return dict(row) | {
        "demo": bool(row["demo"]),
        "ran": bool(row["ran"]),
        "details": details,
        "may_allow": is_open and not is_forbidden and not row["ran"],
    }
