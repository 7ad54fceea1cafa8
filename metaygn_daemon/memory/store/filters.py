"""Filters, as SQL. Every value is a parameter, so none can be read as an operator."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import structs

from metaygn_daemon.memory.shapes import Filters, parse_time
from metaygn_daemon.memory.store.connections import AMONG, listed
from metaygn_daemon.memory.store.projects import find_project
from metaygn_daemon.memory.store.writing import clean_tags
from metaygn_daemon.memory.text.entities import short_name

_IN_SESSION = "e.session IN (SELECT id FROM sessions WHERE {})"
# src/api/auth.py answers to auth.py, to api/auth.py and to its whole name.
_MENTIONS = (
    "e.id IN (SELECT entry FROM entities WHERE short_name IN (?, ?, ?) "
    "AND (substr(name, -length(?)) = ? COLLATE NOCASE OR kind = 'versions'))"
)
_UNKNOWN_PROJECT = -1


class SearchScope(NamedTuple):
    """What a search may return. None means no limit."""

    project: int | None = None
    entries: frozenset[int] | None = None


def scope_of(db: Connection, filters: Filters, *, most: int = -1) -> SearchScope:
    """The indexes know each entry's project. Any other filter reaches them as at `most` so many ids."""
    project = _project(db, filters)
    if not _conditions(db, structs.replace(filters, project="")):
        return SearchScope(project)
    return SearchScope(project, frozenset(_select(db, _conditions(db, filters), "", most)))


def passing(db: Connection, filters: Filters, entries: Iterable[int]) -> set[int]:
    """Those of the entries, all in the right project already, that the other filters let through."""
    conditions = _conditions(db, structs.replace(filters, project=""))
    return set(_select(db, [(f"e.id {AMONG}", listed(entries)), *conditions], "", -1))


def matching(db: Connection, filters: Filters, *, before: int | None = None, limit: int = -1) -> list[int]:
    """Ids, the latest first."""
    conditions = _conditions(db, filters)
    if before is not None:
        conditions.append(("e.id < ?", before))
    return _select(db, conditions, "ORDER BY id DESC", limit)


def _select(db: Connection, conditions: list[tuple[object, ...]], order: str, limit: int) -> list[int]:
    where = " AND ".join(str(condition[0]) for condition in conditions) or "1"
    values = [value for condition in conditions for value in condition[1:]]
    rows = db.execute(f"SELECT id FROM entries e WHERE {where} {order} LIMIT ?", (*values, limit))
    return [entry for (entry,) in rows]


def _project(db: Connection, filters: Filters) -> int | None:
    return (find_project(db, filters.project) or _UNKNOWN_PROJECT) if filters.project else None


def _conditions(db: Connection, filters: Filters) -> list[tuple[object, ...]]:
    """Each one is its SQL and then its parameters."""
    session, entity = filters.session.removeprefix("@"), filters.entity.strip().removeprefix("./")
    short_names = [short_name(entity, kind) for kind in ("files", "symbols", "versions")]
    ticketed = (
        f"({_IN_SESSION.format('ticket = ?')} OR e.id IN (SELECT entry FROM entities WHERE short_name = ?))"
    )
    since = parse_time(filters.since, "since") if filters.since else None
    until = parse_time(filters.until, "until", end_of_day=True) if filters.until else None
    conditions: list[tuple[object, ...]] = [
        ("e.project = ?", _project(db, filters)),
        (_IN_SESSION.format("? IN (label, agent_session)"), session),
        ("e.type = ?", filters.type),
        ("e.kind = ?", filters.kind),
        ("iif(e.archived_at IS NULL, 'active', 'archived') = ?", filters.zone),
        (_MENTIONS, *short_names, entity, entity),
        (ticketed, filters.ticket, filters.ticket),
        (_IN_SESSION.format("domain = ?"), filters.domain),
        ("e.created_at >= ?", since),
        ("e.created_at <= ?", until),
    ]
    conditions += [
        ("e.id IN (SELECT entry FROM tags WHERE tag = ?)", tag) for tag in clean_tags([filters.tag])
    ]
    return [condition for condition in conditions if condition[-1] not in (None, "")]
