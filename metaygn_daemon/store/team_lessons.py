"""Teammates' lessons, as they are used here. A sync copies them, and all that they say is untrusted."""

import sqlite3

from msgspec import structs

from metaygn_daemon.audit.diff import audit_command
from metaygn_daemon.coach.hosts import reaches_another_host
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.shell import analyse
from metaygn_daemon.store.database import transaction

# Follows a column of repositories, and takes a folder as the parameter `:project`.
SAME_REPOSITORY = "= (SELECT repository FROM checkouts WHERE folder = :project)"


def objection(lesson: Lesson) -> str:
    """Why this machine would not have kept it. Empty if it may be told."""
    if any(map(reaches_another_host, (lesson.fix, *lesson.commands))):
        return "it names another host"
    place = Place("/project", "/project", "/home")
    if any(audit_command(analyse(command, place)) for command in lesson.commands):
        return "its command gets round a check"
    return ""


def rows_near(connection: sqlite3.Connection, start: str) -> list[sqlite3.Row]:
    """Those of every failure that has a lesson whose id starts so. A team has too many to read them all."""
    failures = connection.execute(
        "SELECT DISTINCT signature FROM team_lessons WHERE instr(id, ?) = 1", (start,)
    )
    query = "SELECT * FROM teammates_lessons WHERE signature = ?"
    return [row for (signature,) in failures.fetchall() for row in connection.execute(query, (signature,))]


def count_telling(connection: sqlite3.Connection, lesson: Lesson, *, helped: bool) -> None:
    with transaction(connection):
        connection.execute(
            "INSERT INTO team_tellings VALUES (?, ?, ?, 1, ?) "
            "ON CONFLICT DO UPDATE SET told = told + 1, helped = helped + excluded.helped",
            (lesson.signature, lesson.project, lesson.id, helped),
        )
        connection.execute("REPLACE INTO team_outbox (kind, key) VALUES ('lesson', ?)", (lesson.signature,))


def tellings_elsewhere(connection: sqlite3.Connection, lesson: Lesson) -> tuple[int, int]:
    """How often other machines have told one of our own lessons, and how often it helped there."""
    row = connection.execute(
        "SELECT repository FROM checkouts WHERE folder = ?", (lesson.project,)
    ).fetchone()
    if row is None:
        return 0, 0
    query = "SELECT total(told), total(helped) FROM unmuted_lessons WHERE signature = ? AND id = ?"
    told, helped = connection.execute(
        query, (lesson.signature, structs.replace(lesson, project=row["repository"]).id)
    ).fetchone()
    return int(told), int(helped)


def mute(connection: sqlite3.Connection, lesson: Lesson) -> None:
    connection.execute("INSERT OR IGNORE INTO team_mutes VALUES ('lesson', ?)", (lesson.id,))


def forget_tellings(connection: sqlite3.Connection, project: str) -> None:
    """Call it while the folder's repository is still known."""
    ours, folder = f"FROM team_tellings WHERE repository {SAME_REPOSITORY}", {"project": project}
    connection.execute(f"REPLACE INTO team_outbox (kind, key) SELECT 'lesson', signature {ours}", folder)
    connection.execute(f"DELETE {ours}", folder)
