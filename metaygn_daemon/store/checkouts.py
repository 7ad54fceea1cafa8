"""Which folders are checkouts of one repository.

Lessons and tasks are stored under the folder in which they arose, and read through `SAME_PROJECT`. So they
stay with their repository when its address changes, and when a worktree is removed.
"""

import sqlite3
from pathlib import Path

from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.projects import repository_of

# Follows a column of folders, as in `WHERE project {SAME_PROJECT}`, and takes the parameter `:project`.
SAME_PROJECT = (
    "IN (SELECT :project UNION SELECT folder FROM checkouts "
    "WHERE repository = (SELECT repository FROM checkouts WHERE folder = :project))"
)
_ADD = """
INSERT OR IGNORE INTO checkouts (folder, repository, moved) VALUES (:folder, :repository,
    EXISTS (SELECT 1 FROM tasks WHERE project = :folder)
    OR EXISTS (SELECT 1 FROM lessons WHERE project = :folder))
"""
# A repository that was known by this folder may since have got a remote, and its other checkouts follow.
_MOVE = """
UPDATE checkouts SET repository = :repository, moved = 1
WHERE (folder = :folder OR repository = :folder) AND repository != :repository
"""


def note_checkout(connection: sqlite3.Connection, folder: str, repository: str) -> None:
    with transaction(connection):
        for statement in (_ADD, _MOVE):
            connection.execute(statement, {"folder": folder, "repository": repository})


def checkouts_of(connection: sqlite3.Connection, project: str) -> list[str]:
    """The folder itself, then the others of its repository that have been worked in."""
    query = f"SELECT folder FROM checkouts WHERE folder {SAME_PROJECT} AND folder != :project"
    return [project, *(row[0] for row in connection.execute(query, {"project": project}))]


def known_folders(connection: sqlite3.Connection) -> dict[str, str | None]:
    """Every folder that something is stored under, with its repository as it was last seen."""
    return dict(
        connection.execute(
            "SELECT project, repository FROM (SELECT project FROM tasks UNION SELECT project FROM lessons "
            "UNION SELECT project FROM sessions) LEFT JOIN checkouts ON folder = project WHERE project != ''"
        ).fetchall()
    )


def outdated(known: dict[str, str | None]) -> dict[str, str]:
    """Those of the folders whose repository is now another. It reads the disk."""
    present = {folder: repository_of(Path(folder)) for folder in known if Path(folder).is_dir()}
    return {folder: found for folder, found in present.items() if found and found != known[folder]}
