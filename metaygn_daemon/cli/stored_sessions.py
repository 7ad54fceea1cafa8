"""Find the session that a person means, in the database itself, so that no daemon is needed."""

import sqlite3
from pathlib import Path

from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.text import one_line
from metaygn_daemon.reports.overview import session_ids_starting
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Journal
from metaygn_daemon.store.projects import project_root

SESSIONS_LOOKED_AT = 50


def open_journal(home: Home) -> sqlite3.Connection:
    if not home.database.exists():
        raise NotFoundError("MetaYGN has seen no session yet. Set it up with `metaygn up`.")
    return open_database(home.database)


def find_session(connection: sqlite3.Connection, start: str | None, folder: Path) -> Session:
    """By the start of its id, or else the latest in this folder's project."""
    journal = Journal(connection)
    if not start:
        return _latest(connection, journal, str(project_root(folder)))
    ids = session_ids_starting(connection, start, 2)
    if not ids:
        raise NotFoundError(
            f"no session's id starts with {one_line(start, 80)}. `metaygn sessions` lists them."
        )
    if len(ids) > 1 and ids[0] != start:
        raise BadInputError(f"several sessions' ids start with {one_line(start, 80)}. Give more of the id.")
    return journal.get(ids[0])


def _latest(connection: sqlite3.Connection, journal: Journal, project: str) -> Session:
    """One that was only opened is not the one that a person means."""
    query = "SELECT id FROM sessions WHERE project = ? ORDER BY last_seen DESC LIMIT ?"
    for (session_id,) in connection.execute(query, (project, SESSIONS_LOOKED_AT)).fetchall():
        session = journal.get(session_id)
        if session.ledger.task_count:
            return session
    raise NotFoundError(f"no session has worked in {project}. Name one that `metaygn sessions` lists.")
