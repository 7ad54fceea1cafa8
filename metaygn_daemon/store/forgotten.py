"""A list of what was forgotten or erased, and when, so that nothing brings it back unnoticed.

It is a file of its own, which a restore does not replace. It holds only hashes, since a path can tell much.
"""

import hashlib
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from metaygn_daemon.store.database import open_reader
from metaygn_daemon.store.home import Home

Kind = Literal["project", "session", "record"]

# Every session that a database holds something of, with its project.
_JOURNAL_SESSIONS = (
    "SELECT id, project FROM sessions UNION SELECT session_id, project FROM tasks "
    "UNION SELECT session_id, project FROM lessons UNION SELECT session_id, '' FROM proxy_turns"
)
_MEMORY_SESSIONS = "SELECT agent_session, key FROM sessions JOIN projects ON projects.id = project"
_RECORDS = "SELECT id, session_id FROM trajectories WHERE kind = 'trajectory'"


class Revived(NamedTuple):
    """Nothing is listed twice: a project stands for its sessions, and a session for its records."""

    projects: list[str]
    sessions: list[str]
    records: list[str]


def note(home: Home, kind: Kind, names: Iterable[str]) -> None:
    now = time.time()
    lines = "".join(f"{_digest(kind, name)} {now}\n" for name in names)
    if not lines:
        return
    with suppress(OSError):  # a full disk must not keep anything from being removed
        _file(home).touch(mode=0o600)
        with _file(home).open("a") as file:
            file.write(lines)


def among(home: Home, kind: Kind, names: Iterable[str], since: float = 0) -> set[str]:
    """Those of the names that were removed after this time."""
    removed = set()
    with suppress(FileNotFoundError):
        for line in _file(home).read_text(errors="replace").splitlines():
            digest, _, moment = line.partition(" ")
            with suppress(ValueError):  # cut short by a full disk
                if float(moment) > since:
                    removed.add(digest)
    return {name for name in names if _digest(kind, name) in removed}


def revived(home: Home, since: float) -> Revived:
    """What the databases hold, although it was removed after this time."""
    pairs = _rows(home.database, _JOURNAL_SESSIONS) + _rows(home.memory_database, _MEMORY_SESSIONS)
    session_of = dict(_rows(home.database, _RECORDS))
    projects = among(home, "project", (project for _, project in pairs), since)
    sessions = among(home, "session", [*dict(pairs), *session_of.values()], since)
    records = among(home, "record", session_of, since)
    of_projects = {session for session, project in pairs if project in projects}
    covered = sessions | of_projects
    return Revived(
        projects=sorted(projects),
        sessions=sorted(sessions - of_projects),
        records=sorted(record for record in records if session_of[record] not in covered),
    )


def _rows(database: Path, query: str) -> list[tuple[str, str]]:
    if not database.exists():
        return []
    with closing(open_reader(database)) as connection:
        return [(first, second) for first, second in connection.execute(query)]


def _file(home: Home) -> Path:
    return home.data / "forgotten"


def _digest(kind: Kind, name: str) -> str:
    return hashlib.sha256(ascii((kind, name)).encode()).hexdigest()[:32]
