"""The labelled sessions that entries belong to."""

import itertools
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from metaygn_daemon.memory.shapes import REFERENCE, Page, Record, day_of, parse_time
from metaygn_daemon.memory.store.projects import find_project, label_part


class Place(NamedTuple):
    session: int
    number: int


class Session(Struct):
    label: str
    project: str
    date: str
    ticket: str
    domain: str
    session_id: str
    entries: int


def take_place(db: Connection, project: int, record: Record, created_at: float) -> Place:
    """The next number in the record's session. An imported one keeps its address if that is free."""
    day = day_of(created_at).isoformat()
    place = _former_place(db, project, record, day)
    if place is None:
        row = db.execute(
            "SELECT id, last_number FROM sessions WHERE project = ? AND agent_session = ? "
            "AND (agent_session != '' OR day = ?) AND ticket = ? AND domain = ?",
            (project, record.session_id, day, record.ticket, record.domain),
        ).fetchone()
        if row:
            place = Place(row["id"], row["last_number"] + 1)
        else:
            place = Place(_open(db, _next_label(db, project, record, day), project, record, day), 1)
    db.execute("UPDATE sessions SET last_number = max(last_number, ?) WHERE id = ?", place[::-1])
    return place


def list_sessions(db: Connection, page: Page) -> list[Session]:
    """Newest first."""
    conditions = {
        "s.project = ?": page.project and (find_project(db, page.project) or -1),
        "s.ticket = ?": page.ticket,
        "s.domain = ?": page.domain,
        "s.day >= ?": page.since and day_of(parse_time(page.since, "since")).isoformat(),
        "s.day <= ?": page.until and day_of(parse_time(page.until, "until")).isoformat(),
    }
    given = {condition: value for condition, value in conditions.items() if value}
    rows = db.execute(
        "SELECT label, key, day, ticket, domain, agent_session, "
        "(SELECT count(*) FROM entries WHERE session = s.id) AS size "
        f"FROM sessions s JOIN projects p ON p.id = s.project WHERE {' AND '.join(['size', *given])} "
        "ORDER BY day DESC, s.id DESC LIMIT ?",
        (*given.values(), page.limit),
    )
    return [Session(*row) for row in rows]


def _former_place(db: Connection, project: int, record: Record, day: str) -> Place | None:
    if not ((address := REFERENCE.fullmatch(record.address)) and address["label"]):
        return None
    label, number = address["label"], int(address["number"])
    row = db.execute("SELECT id, project FROM sessions WHERE label = ?", (label,)).fetchone()
    if row is None:
        return Place(_open(db, label, project, record, day), number)
    taken = db.execute("SELECT 1 FROM entries WHERE session = ? AND number = ?", (row["id"], number))
    return Place(row["id"], number) if row["project"] == project and not taken.fetchone() else None


def _next_label(db: Connection, project: int, record: Record, day: str) -> str:
    name = db.execute("SELECT name FROM projects WHERE id = ?", (project,)).fetchone()[0]
    prefix = f"{day}_{name}_"
    labels = db.execute("SELECT label FROM sessions WHERE label > ? AND label < ?", (prefix, prefix + "\x7f"))
    taken = {label.removeprefix(prefix).partition("_")[0] for (label,) in labels}
    sequence = next(text for number in itertools.count(1) if (text := f"{number:03}") not in taken)
    return "_".join(filter(None, (prefix + sequence, label_part(record.ticket), label_part(record.domain))))


def _open(db: Connection, label: str, project: int, record: Record, day: str) -> int:
    row = db.execute(
        "INSERT INTO sessions (label, project, day, agent_session, ticket, domain) "
        "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
        (label, project, day, record.session_id, record.ticket, record.domain),
    ).fetchone()
    return int(row["id"])
