"""An append-only log of signed lines and its Merkle tree. Writes need the caller's transaction."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from metaygn_daemon.store.keys import Keyring
from metaygn_daemon.trajectories import entries, merkle
from metaygn_daemon.trajectories.checkpoints import Checkpoint
from metaygn_daemon.trajectories.entries import Json
from metaygn_daemon.trajectories.signing import Signer

SEGMENT_LINES = 250  # about 10 MB of real work, which is quickly written again after a crash or an erasure
_PAGE = 8


class Head(NamedTuple):
    id: str
    size: int
    key: str | None


class Segment(NamedTuple):
    number: int
    lines: int
    bytes: int

    @property
    def positions(self) -> range:
        return range(self.number * SEGMENT_LINES, self.number * SEGMENT_LINES + self.lines)


class SignedLog:
    def __init__(self, connection: sqlite3.Connection, *, demo: bool) -> None:
        self._sql = connection.execute
        self._demo = demo

    def head(self) -> Head:
        return Head(
            *self._sql("SELECT id, size, key FROM trajectory_logs WHERE demo = ?", (self._demo,)).fetchone()
        )

    def has_records(self) -> bool:
        query = "SELECT 1 FROM trajectories WHERE demo = ? AND kind = 'trajectory' LIMIT 1"
        return bool(self._sql(query, (self._demo,)).fetchone())

    def tree(self) -> merkle.Tree:
        return merkle.Tree(self._node)

    def leaf(self, position: int) -> bytes:
        return self._node(0, position)

    def line(self, position: int) -> bytes:
        query = "SELECT line FROM trajectories WHERE demo = ? AND position = ?"
        return bytes(self._sql(query, (self._demo, position)).fetchone()[0])

    def rows(self, positions: range, condition: str = "1", *values: object) -> Iterator[sqlite3.Row]:
        """Read in pages, so that a slow reader holds no snapshot and keeps nothing erased on the disk."""
        query = f"""SELECT position, kind, CAST(line AS BLOB) AS line FROM trajectories
            WHERE demo = ? AND position >= ? AND position < ? AND ({condition})
            ORDER BY position LIMIT {_PAGE}"""
        start = positions.start
        while page := self._sql(query, (self._demo, start, positions.stop, *values)).fetchall():
            yield from page
            start = page[-1]["position"] + 1

    def segments(self, from_position: int = 0) -> list[Segment]:
        query = "SELECT number, lines, bytes FROM trajectory_segments WHERE demo = ? AND number >= ?"
        return [Segment(*row) for row in self._sql(query, (self._demo, from_position // SEGMENT_LINES))]

    def checkpoint(self, head: Head, signer: Signer) -> Checkpoint:
        """Of the whole log, as far as `head`."""
        query = (
            "SELECT count(*) FROM trajectories WHERE demo = ? AND kind != 'trajectory' AND kind = 'erased'"
        )
        return Checkpoint(
            timestamp=entries.iso_time(time.time()),
            log=head.id,
            size=head.size,
            root=self.tree().root(head.size).hex(),
            erased=self._sql(query, (self._demo,)).fetchone()[0],
            key=signer.key,
        )

    def key_changes(self, size: int) -> list[int]:
        """Their positions, among the first `size` entries."""
        query = "SELECT position FROM trajectories WHERE demo = ? AND kind != 'trajectory' AND kind = 'key'"
        return [position for (position,) in self._sql(query, (self._demo,)) if position < size]

    def lost_keys(self) -> list[Json]:
        query = "SELECT line FROM trajectories WHERE demo = ? AND kind != 'trajectory' AND kind = 'key'"
        changes = (orjson.loads(row["line"]) for row in self._sql(query, (self._demo,)))
        return [change for change in changes if change["lost"]]

    def adopt(self, keyring: Keyring) -> str | None:
        """Note in the log that the key has changed, if it has. Returns the old key if that was lost."""
        last, signer = self.head().key, keyring.signer
        if last == signer.key or (last is None and not keyring.handovers):
            return None
        predecessors = [handover.old for handover in keyring.handovers]
        handovers = keyring.handovers[predecessors.index(last) if last in predecessors else 0 :]
        lost = None if last in predecessors else last
        self.append(entries.key_change(handovers, lost, time.time()), signer)
        return lost

    def append(self, body: Json, signer: Signer) -> None:
        log, size, _ = self.head()
        position = entries.Position(log, size, self.leaf(size - 1).hex() if size else None)
        line, proof = entries.signed_line(body, position, secrets.token_bytes(entries.SALT_BYTES), signer)
        self._sql(
            """INSERT INTO trajectories (demo, position, kind, id, session_id, project, timestamp,
            ending, line) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                self._demo,
                size,
                *map(body.get, ("record", "id", "session_id", "project", "timestamp")),
                body.get("outcome", {}).get("ending"),
                line,
            ),
        )
        for node in merkle.completed_nodes(size, proof.leaf, self._node):
            self._sql("INSERT INTO trajectory_nodes VALUES (?, ?, ?, ?)", (self._demo, *node))
        self._sql(
            "UPDATE trajectory_logs SET size = ?, key = ? WHERE demo = ?", (size + 1, signer.key, self._demo)
        )
        self._resize(size, lines=1, length=len(line))

    def erase(self, position: int, signer: Signer) -> None:
        old = self.line(position)
        new = entries.erased_line(old, time.time(), signer)
        self._sql(
            """UPDATE trajectories SET kind = 'erased', line = ?, session_id = NULL, project = NULL,
            ending = NULL, timestamp = NULL WHERE demo = ? AND position = ?""",
            (new, self._demo, position),
        )
        self._resize(position, lines=0, length=len(new) - len(old))

    def _resize(self, position: int, *, lines: int, length: int) -> None:
        self._sql(
            """INSERT INTO trajectory_segments VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET lines = lines + excluded.lines, bytes = bytes + excluded.bytes""",
            (self._demo, position // SEGMENT_LINES, lines, length),
        )

    def _node(self, level: int, number: int) -> bytes:
        query = "SELECT hash FROM trajectory_nodes WHERE demo = ? AND level = ? AND number = ?"
        return bytes(self._sql(query, (self._demo, level, number)).fetchone()[0])
