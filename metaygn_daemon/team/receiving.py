"""Copying teammates' lessons, so that a hook finds them in SQLite.

A machine's versions become visible in order, so the last one that was read is a safe place to go on from.
Each version is stored together with that place.
"""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from metaygn_daemon.model.text import plain
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.projects import is_portable
from metaygn_daemon.team.fixes import MOST_FIXES, Fix, tamed
from metaygn_daemon.team.machines import Machine
from metaygn_daemon.team.server import Server
from metaygn_daemon.team.state import State

_LESSON_ID = re.compile(r"[0-9a-f]{10}")
_MOST_TELLINGS = 1_000_000
_CHANGED = (
    "SELECT version, repository, key, fixes FROM lessons WHERE machine = %s AND version > %s ORDER BY version"
)


def receive(server: Server, state: State, machines: list[Machine]) -> int:
    """In the transaction that read `machines`. Returns how many rows were copied or deleted."""
    ours, changes = state.membership().machine, 0
    present = {machine.id: machine for machine in machines}
    for known in state.db.execute("SELECT * FROM team_machines WHERE id != ?", (ours,)).fetchall():
        machine, version = present.get(known["id"]), known["version"]
        if machine is None:
            _start_again(state, known["id"], "")
            continue
        if machine.epoch != known["epoch"] or machine.version < version:
            _start_again(state, machine.id, machine.epoch)
            version = 0
        if machine.version > version:
            changed = server.stream(_CHANGED, (machine.id, version))
            for version, rows in itertools.groupby(changed, lambda row: row.version):
                changes += _store(state, machine.id, known["role"], version, list(rows))
            _store(state, machine.id, known["role"], machine.version, [])
    return changes


def _start_again(state: State, machine: int, epoch: str) -> None:
    with transaction(state.db):
        state.db.execute("DELETE FROM team_lessons WHERE machine = ?", (machine,))
        state.db.execute("UPDATE team_machines SET epoch = ?, version = 0 WHERE id = ?", (epoch, machine))


def _store(state: State, machine: int, author: str, version: int, rows: list[Any]) -> int:
    copies = [(machine, row.repository, row.key, *copy) for row in rows for copy in _copies(row, author)]
    with transaction(state.db):
        state.db.executemany(
            "DELETE FROM team_lessons WHERE (machine, repository, signature) = (?, ?, ?)",
            [(machine, row.repository, row.key) for row in rows],
        )
        state.db.executemany("REPLACE INTO team_lessons VALUES (?, ?, ?, ?, ?, ?, ?)", copies)
        state.db.execute("UPDATE team_machines SET version = ? WHERE id = ?", (version, machine))
    return len(rows)


def _copies(row: Any, author: str) -> Iterator[tuple[str, str | None, int, int]]:
    """A member can write anything in its own rows. What makes no sense is dropped, and stops nothing."""
    try:
        fixes = msgspec.json.decode(row.fixes or "[]", type=list[Fix])
    except (msgspec.DecodeError, RecursionError):
        return
    if not is_portable(row.repository) or row.repository != plain(row.repository):
        return
    for fix in fixes[:MOST_FIXES]:
        if not 0 <= fix.helped <= fix.told <= _MOST_TELLINGS:
            continue
        if fix.lesson:
            lesson = tamed(fix.lesson, row.repository, row.key, author)
            yield lesson.id, msgspec.json.encode(lesson).decode(), fix.told, fix.helped
        elif _LESSON_ID.fullmatch(fix.id):
            yield fix.id, None, fix.told, fix.helped
