"""Projects. One is a repository with all its checkouts, a folder outside git, or just a name."""

import re
from pathlib import Path, PurePath
from sqlite3 import Connection

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import quote
from metaygn_daemon.store.projects import repository_of

NO_PROJECT = "general"
_UNFIT_FOR_LABEL = re.compile(r"[^\w.-]+")
_LONGEST_PART = 60


def find_project(db: Connection, wanted: str) -> int | None:
    """By its address or any of its checkouts, or by its name alone when no other project shares that."""
    key = _key(wanted)
    return _of_repository(db, _repository_at(key) or key) or _of_folder(db, key) or _named(db, wanted)


def ensure_project(db: Connection, wanted: str, former_repository: str = "") -> int:
    """`former_repository` speaks for a folder that is no checkout any more."""
    key = _key(wanted)
    repository = _repository_at(key) or former_repository or None
    project = _of_folder(db, key) or _of_repository(db, repository or key) or _named(db, key)
    if project is None:
        insert = "INSERT INTO projects (key, name) VALUES (?, ?) RETURNING id"
        project = int(db.execute(insert, (key, label_part(PurePath(key).name) or "root")).fetchone()[0])
    if repository:
        db.execute("REPLACE INTO checkouts VALUES (?, ?)", (key, project))
        project = _join_repository(db, project, repository)
    return project


def key_of_entry(db: Connection, entry: int) -> str:
    """Its project's folder, or any name."""
    query = "SELECT key FROM projects JOIN entries ON project = projects.id WHERE entries.id = ?"
    row = db.execute(query, (entry,)).fetchone()
    return str(row["key"]) if row else ""


def unite_checkouts(db: Connection) -> None:
    """Merge the projects that have turned out to be one repository."""
    for project, key in db.execute("SELECT id, key FROM projects ORDER BY id").fetchall():
        if _of_folder(db, key) == project and (repository := _repository_at(key)):
            _join_repository(db, project, repository)


def label_part(text: str) -> str:
    return _UNFIT_FOR_LABEL.sub("-", text).strip("-")[:_LONGEST_PART]


def _join_repository(db: Connection, project: int, repository: str) -> int:
    """Returns the repository's one project."""
    other = _of_repository(db, repository)
    if other == project:
        return project
    db.execute("UPDATE entries SET moved = 1 WHERE project = ?", (project,))
    if other is None:
        db.execute("UPDATE projects SET repository = ? WHERE id = ?", (repository, project))
        return project
    _merge(db, project, into=other)
    return other


def _merge(db: Connection, project: int, *, into: int) -> None:
    """Ids and addresses stay as they are."""
    both = {"old": project, "new": into}
    # The indexes know each entry's project.
    for job in ("words", "vectors"):
        db.execute(
            "REPLACE INTO backlog (job, entry) SELECT ?, id FROM entries WHERE project = ?", (job, project)
        )
    # A source is unique in a project. An entry that loses its own must not pass for one that a person typed.
    db.execute(
        "UPDATE entries SET source = NULL, by_agent = 1 WHERE project = :old "
        "AND source IN (SELECT source FROM entries WHERE project = :new)",
        both,
    )
    for table in ("entries", "sessions", "suggestions", "checkouts"):
        db.execute(f"UPDATE {table} SET project = :new WHERE project = :old", both)
    db.execute("REPLACE INTO checkouts SELECT key, :new FROM projects WHERE id = :old", both)
    db.execute("DELETE FROM projects WHERE id = :old", both)


def _of_repository(db: Connection, repository: str | None) -> int | None:
    row = db.execute("SELECT id FROM projects WHERE repository = ?", (repository,)).fetchone()
    return int(row[0]) if row else None


def _of_folder(db: Connection, key: str) -> int | None:
    query = "SELECT id FROM projects WHERE key = ?1 UNION ALL SELECT project FROM checkouts WHERE folder = ?1"
    row = db.execute(query, (key,)).fetchone()
    return int(row[0]) if row else None


def _named(db: Connection, name: str) -> int | None:
    rows = db.execute("SELECT id, key FROM projects WHERE name = ?", (name,)).fetchall()
    if len(rows) > 1:
        folders = " and ".join(row["key"] for row in rows)
        raise BadInputError(f"{folders} are all called {quote(name)}. Give the project's folder.")
    return int(rows[0]["id"]) if rows else None


def _repository_at(key: str) -> str | None:
    is_folder = key.startswith("/") and "\0" not in key
    return repository_of(Path(key)) if is_folder else None


def _key(project: str) -> str:
    return (project.rstrip("/") or project).strip() or NO_PROJECT
