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


class Receiver:
    def __init__(self, server: Server, state: State) -> None:
        self._server, self._db = server, state.db
        self.changes = 0  # rows copied or deleted so far
        self.has_deleted = False

    def receive(self, machines: list[Machine]) -> None:
        """In the transaction that read `machines`."""
        present = {machine.id: machine for machine in machines if not machine.has_left}
        others = "SELECT * FROM team_machines WHERE id != (SELECT machine FROM team)"
        for known in self._db.execute(others).fetchall():
            machine = present.get(known["id"])
            if machine is None:
                self._start_again(known["id"], "")
            elif machine.epoch != known["epoch"] or machine.version < known["version"]:
                self._start_again(machine.id, machine.epoch)
                self._catch_up(machine, known["role"], 0)
            else:
                self._catch_up(machine, known["role"], known["version"])

    def _start_again(self, machine: int, epoch: str) -> None:
        with transaction(self._db):
            deleted = self._db.execute("DELETE FROM team_lessons WHERE machine = ?", (machine,))
            self._db.execute("UPDATE team_machines SET epoch = ?, version = 0 WHERE id = ?", (epoch, machine))
        self.has_deleted |= deleted.rowcount > 0

    def _catch_up(self, machine: Machine, author: str, read: int) -> None:
        if machine.version == read:
            return
        changed = self._server.stream(_CHANGED, (machine.id, read))
        for version, rows in itertools.groupby(changed, lambda row: row.version):
            self._store(machine.id, author, version, list(rows))
        self._store(machine.id, author, machine.version, [])

    def _store(self, machine: int, author: str, version: int, rows: list[Any]) -> None:
        copies = {(machine, row.repository, row.key): list(_copies(row, author)) for row in rows}
        delete = "DELETE FROM team_lessons WHERE (machine, repository, signature) = (?, ?, ?) RETURNING id"
        with transaction(self._db):
            for key, new in copies.items():
                old = {name for (name,) in self._db.execute(delete, key)}
                self.has_deleted |= bool(old - {name for name, *_ in new})
                values = [(*key, *copy) for copy in new]
                self._db.executemany("REPLACE INTO team_lessons VALUES (?, ?, ?, ?, ?, ?, ?)", values)
            self._db.execute("UPDATE team_machines SET version = ? WHERE id = ?", (version, machine))
        self.changes += len(rows)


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
