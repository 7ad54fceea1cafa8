"""Making the server's rows of this machine equal to what it shares.

Triggers queue the key of whatever changes. For each key, the rows that it has now are compared with those
that were sent, and the difference is written. Each write is one transaction, which raises the machine's
version. Only after it commits are the keys taken off the queue and the new version saved here.

So if the two versions differ, one side has missed something: a sync was cut between the two commits, or a
database was restored. The remedy is always the same. Ask the server what it holds, and compare every key.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec
import orjson

from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.team import documents
from metaygn_daemon.team.embedding import Model
from metaygn_daemon.team.labels import sign_label
from metaygn_daemon.team.machines import checkpoint_in
from metaygn_daemon.team.outgoing import Document, Outgoing, Source
from metaygn_daemon.team.server import Server, ServerError
from metaygn_daemon.team.state import Sent, State
from metaygn_daemon.trajectories import entries
from metaygn_daemon.trajectories.signing import Signer

KEYS_PER_WRITE = 100
_CHARACTERS_PER_WRITE = 100_000  # a few seconds of embedding
_LINES_AT_ONCE = 20

_PUT_LESSON = """
INSERT INTO lessons (machine, version, key, repository, digest, fixes) VALUES (%s, %s, %s, %s, %s, %s)
ON CONFLICT (machine, repository, key)
DO UPDATE SET version = excluded.version, digest = excluded.digest, fixes = excluded.fixes
"""
_PUT_LINE = """
INSERT INTO trajectories (machine, position, repository, signature, line) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (machine, position)
DO UPDATE SET repository = excluded.repository, signature = excluded.signature, line = excluded.line
"""
_HELD = """
SELECT 'lesson' AS kind, key, repository, digest FROM lessons WHERE machine = %(machine)s
UNION ALL SELECT kind, key, repository, digest FROM documents WHERE machine = %(machine)s
UNION ALL SELECT 'trajectory', position::text, repository, '' FROM trajectories
    WHERE machine = %(machine)s AND repository IS NOT NULL AND position BETWEEN 0 AND %(log_size)s - 1
"""


class _Change(NamedTuple):
    row: Sent
    value: Any  # None takes the row off the server


class Sender:
    def __init__(
        self, server: Server, state: State, outgoing: Outgoing, log: TrajectoryLog, model: Model | None
    ) -> None:
        self._server, self._state, self._outgoing, self._model = server, state, outgoing, model
        self._trajectories, self._log = log, log.log(demo=False)
        self._machine = state.membership().machine
        self.changes = 0  # rows written or deleted so far

    def take_stock(self, *, distrust: bool = False) -> None:
        """Learn what the server holds. With `distrust`, every row is then sent again."""
        with self._server.transaction():
            stamp = self._server.row(
                "UPDATE machines SET epoch = DEFAULT WHERE id = %s "
                "RETURNING epoch::text, version, checkpoint",
                (self._machine,),
            )
            if stamp is None:
                raise _overtaken()
            # Readers start again in a new epoch, so they need no tombstones.
            self._server.rows("DELETE FROM lessons WHERE machine = %s AND fixes IS NULL", (self._machine,))
            log_size = 0 if distrust else self._signed_size(stamp.checkpoint)
            if not log_size:
                self._server.rows("DELETE FROM trajectories WHERE machine = %s", (self._machine,))
                self._server.rows("UPDATE machines SET checkpoint = NULL WHERE id = %s", (self._machine,))
            held = self._server.stream(_HELD, {"machine": self._machine, "log_size": log_size})
            rows = [Sent(row.kind, row.key, row.repository, "" if distrust else row.digest) for row in held]
        with transaction(self._state.db):
            self._state.start_epoch(stamp.epoch, stamp.version, rows)
            self._state.note_log_size(log_size)
            if not self._longest_sent():
                self._state.note_own_checkpoint(None)

    def send_lessons_and_notes(self) -> None:
        self._outgoing.notes.hand_over_changes(self._state)
        model = self._model.name if self._model else ""
        outgoing = self._outgoing
        for source, indexed_by in (
            (outgoing.lessons, ""),
            (outgoing.lesson_notes, model),
            (outgoing.notes, model),
        ):
            self._queue_if_scope_changed(source, indexed_by)
            while queued := self._state.queued(source.kind, KEYS_PER_WRITE):
                self._send(source, queued, indexed_by)

    def send_log(self) -> None:
        """As far as the last record that is shared, so that other projects' work is not even counted."""
        source, state = self._outgoing.trajectories, self._state
        self._queue_if_scope_changed(source, "")
        unsent = source.keys(state.membership().log_size)
        # Never shorter than before, which the others would take for the loss of its last rows.
        end = max(self._longest_sent(), int(unsent[-1]) + 1 if unsent else 0)
        while True:
            size, queued = state.membership().log_size, state.queued(source.kind, KEYS_PER_WRITE)
            if not queued and size >= end:
                return
            changed = [int(key) for key in queued.values() if int(key) < size and self._has_changed(key)]
            if changed or size < end:
                self._write_log(changed, size, min(end, size + KEYS_PER_WRITE))
            state.finish(queued)

    def _queue_if_scope_changed(self, source: Source, model: str) -> None:
        scope = _digest((source.scope, model))
        if self._state.scope(source.kind) != scope:
            self._state.change_scope(source.kind, scope, source.keys())

    def _send(self, source: Source, queued: dict[int, str], model: str) -> None:
        turns, changes, room = [], [], _CHARACTERS_PER_WRITE
        for turn, key in queued.items():
            turns.append(turn)
            for row, value in self._changes(source, key, model):
                if isinstance(value, Document):
                    room -= len(value.content)
                    changes.append(_Change(row, documents.index(value, row.repository, self._model)))
                else:
                    changes.append(_Change(row, value))
            if room < 0:
                break
        if changes:
            with self._writing() as version:
                self._write(changes, version)
            self._state.note_written(version, [change.row for change in changes])
            self.changes += len(changes) if source.kind != "lesson-note" else 0
        self._state.finish(turns)

    def _changes(self, source: Source, key: str, model: str) -> Iterator[_Change]:
        """A digest ends with the model's name, so a process that lacks the model takes no vectors away."""
        sent, rows = self._state.sent(source.kind, key), source.rows(key)
        for repository, value in rows.items():
            digest = _digest(value) + model
            if not sent.get(repository, "").startswith(digest):
                yield _Change(Sent(source.kind, key, repository, digest), value)
        for repository in sent.keys() - rows.keys():
            yield _Change(Sent(source.kind, key, repository, None), None)

    def _write(self, changes: list[_Change], version: int) -> None:
        lessons = []
        for row, value in changes:
            if row.kind == "lesson":
                fixes = None if value is None else msgspec.json.encode(value).decode()
                lessons.append((self._machine, version, *row[1:], fixes))
            else:
                documents.write(self._server, self._machine, row, value)
        if lessons:
            self._server.for_each(_PUT_LESSON, lessons)

    def _has_changed(self, key: str) -> bool:
        source, sent = self._outgoing.trajectories, self._state.sent("trajectory", key)
        return source.repository_of(key) not in sent if sent else bool(source.rows(key))

    def _write_log(self, changed: list[int], size: int, wanted_size: int) -> None:
        """These lines and the new ones, with a checkpoint that signs all that the server then holds."""
        head, signer = self._trajectories.signed_head()
        key_changes = self._log.key_changes(head.size)
        # A checkpoint's key must be the one that its last line leads to.
        new_size = max(size, wanted_size, *(position + 1 for position in key_changes))
        positions = [*changed, *range(size, new_size)]
        rows = [
            Sent("trajectory", str(position), repository, None)
            for position in changed
            for repository in self._state.sent("trajectory", position)
        ]
        with_content = self._state.count_sent("trajectory") - len(rows)
        with self._writing() as version:
            for start in range(0, len(positions), _LINES_AT_ONCE):
                lines = [
                    self._line(position, signer) for position in positions[start : start + _LINES_AT_ONCE]
                ]
                self._server.for_each(_PUT_LINE, [(self._machine, *line) for line in lines])
                shared = [Sent("trajectory", str(line[0]), line[1], "") for line in lines if line[1]]
                rows += shared
                with_content += len(shared)
            whole = self._log.checkpoint(head._replace(size=new_size), signer)
            erased = new_size - with_content - len(key_changes)
            checkpoint = msgspec.structs.replace(whole, erased=erased).signed_line(signer)
            self._server.rows(
                "UPDATE machines SET checkpoint = %s WHERE id = %s", (checkpoint, self._machine)
            )
        is_longest = new_size >= self._longest_sent()
        with transaction(self._state.db):
            self._state.note_written(version, rows)
            self._state.note_log_size(new_size)
            if is_longest:
                self._state.note_own_checkpoint(checkpoint)
        self.changes += len({row.key for row in rows})

    def _line(self, position: int, signer: Signer) -> tuple[int, str | None, str | None, bytes]:
        """With its repository and the signature on that, or else without its content."""
        for repository, line in self._outgoing.trajectories.rows(str(position)).items():
            return position, repository, sign_label(signer, self._log.leaf(position), repository), line
        line = self._log.line(position)
        if orjson.loads(line)["record"] == "trajectory":
            line = entries.erased_line(line, time.time(), signer)
        return position, None, None, line

    def _longest_sent(self) -> int:
        return self._signed_size(self._state.own_checkpoint())

    def _signed_size(self, line: bytes | None) -> int:
        """How much of this home's log a checkpoint signs. 0 if it signs another history."""
        checkpoint = checkpoint_in(line)
        if checkpoint is None or checkpoint.size > self._log.head().size:
            return 0
        return checkpoint.size if checkpoint.root == self._log.tree().root(checkpoint.size).hex() else 0

    @contextmanager
    def _writing(self) -> Iterator[int]:
        """Gives the version that the transaction will have."""
        known = self._state.membership()
        with self._server.transaction():
            stamp = self._server.row(
                "UPDATE machines SET version = version + 1 "
                "WHERE id = %s AND epoch::text = %s AND version = %s AND left_at IS NULL RETURNING version",
                (self._machine, known.epoch, known.version),
            )
            if stamp is None:
                raise _overtaken()
            yield stamp.version


def _overtaken() -> ServerError:
    return ServerError("this machine's rows changed on the team's server during the sync. Sync again.")


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:32]
