"""A project's history, in a SQLite file of its own. Any process may read it; `recorder.py` writes it."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from msgspec import msgpack, structs

from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.model.workspace import FileChange, Restoration, WorkspaceFacts
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace.content_ids import is_file
from metaygn_daemon.workspace.contents import Contents
from metaygn_daemon.workspace.git import Repository
from metaygn_daemon.workspace.records import Change, Entry, Moment, MomentKind

MIGRATIONS = Path(__file__).with_name("migrations")
DATABASE_NAME = "history.db"
PROOFS_NAME = "proofs"
RUNS_NAME = "runs"
MOST_CHANGES_TOLD = 5000
_RESTORING = (MomentKind.UNDO, MomentKind.REDO)
_decode_moment = msgpack.Decoder(Moment).decode


def store_of(home: Home, project: str) -> Path:
    return home.snapshots / hashlib.sha256(os.fsencode(os.path.realpath(project))).hexdigest()[:16]


def session_file_name(session_id: str) -> str:
    return hashlib.sha256(ascii(session_id).encode()).hexdigest()[:16]


class History:
    def __init__(self, store: Path, project: str | None = None) -> None:
        """With a project, the store is created if need be."""
        self.store = store
        self.connection = open_database(store / DATABASE_NAME, MIGRATIONS)
        self.connection.execute("PRAGMA journal_size_limit = 4000000")
        self.connection.execute("PRAGMA wal_autocheckpoint = 1000")
        self.connection.execute("PRAGMA temp_store = MEMORY")
        row = self.connection.execute("SELECT root FROM project").fetchone()
        if row is None and project is None:
            self.close()
            raise NotFoundError(f"{store} holds no history.")
        self.root = os.fsdecode(row[0]) if row else os.path.realpath(project or "")
        self.project = project or self.root  # as sessions spell it, perhaps through a link
        self.contents = Contents(self.connection)
        self._prefix = os.path.join(self.root, "")
        if row is None:
            self._create()

    @staticmethod
    def exists(home: Home, project: str) -> bool:
        return (store_of(home, project) / DATABASE_NAME).exists()

    @classmethod
    def open(cls, home: Home, project: str) -> Self:
        if not cls.exists(home, project):
            raise NotFoundError(f"there are no snapshots of {project}. Run this where an agent has worked.")
        return cls(store_of(home, project), project)

    def close(self) -> None:
        self.connection.close()

    def _create(self) -> None:
        # Pruning then gives room back without rewriting the file.
        self.connection.execute("PRAGMA auto_vacuum = FULL")
        self.connection.execute("VACUUM")
        self.connection.execute(
            "INSERT OR IGNORE INTO project (id, root) VALUES (1, ?)", (os.fsencode(self.root),)
        )

    # Snapshots

    def latest(self) -> tuple[str, str | None]:
        """The name of the latest snapshot, and the commit that was checked out."""
        row = self.connection.execute(
            "SELECT name, head FROM snapshots ORDER BY number DESC LIMIT 1"
        ).fetchone()
        return (row[0], row[1]) if row else ("", None)

    def files(self, snapshot: str) -> dict[str, str]:
        """The content id of each of the project's files and links but the ignored, by absolute path."""
        with self._reading():
            state = {path: (entry.content, entry.ignored) for path, entry in self.entries()}
            for change in reversed(self.changes_since(self._number_of(snapshot))):
                state[change.path] = (change.before or "", change.ignored)
        return {
            path: content
            for path, (content, is_ignored) in state.items()
            if content and is_file(content) and path.startswith(self._prefix) and not is_ignored
        }

    def difference(self, first: str, second: str) -> list[FileChange]:
        """The net change to files from one snapshot to another, whoever made it."""
        with self._reading():
            start, end = self._number_of(first), self._number_of(second)
            changes = self._changes("snapshot > ? AND snapshot <= ?", min(start, end), max(start, end))
        net: dict[str, FileChange] = {}
        for change in map(_of_files, changes):
            before = net[change.path].before if change.path in net else change.before
            net[change.path] = structs.replace(change, before=before)
        found = [change for change in net.values() if change.before != change.after]
        if start > end:
            return [structs.replace(change, before=change.after, after=change.before) for change in found]
        return found

    def changes_since(self, number: int) -> list[Change]:
        return self._changes("snapshot > ?", number)

    def changes_to(self, path: str) -> list[Change]:
        return self._changes("path = ?", self._stored(path))

    def changes_by(self, moment: Moment) -> list[Change]:
        return self._changes("moment = ?", moment.number)

    def changes_of(self, session_id: str) -> list[Change]:
        """Those made by its calls, and by undoing them."""
        return self._changes("moment IN (SELECT number FROM moments WHERE session = ?)", session_id)

    def entries(self) -> Iterator[tuple[str, Entry]]:
        for path, content, stamp, copied, ignored, named_only, unsaved in self.connection.execute(
            "SELECT * FROM entries"
        ):
            yield (
                self._absolute(path),
                Entry(content, stamp, copied, bool(ignored), bool(named_only), unsaved),
            )

    def nested_checkouts(self, *, worktrees_only: bool = False) -> list[str]:
        rows = self.connection.execute("SELECT root FROM repositories WHERE worktree >= ?", (worktrees_only,))
        roots = [os.fsdecode(row[0]) for row in rows]
        return [root for root in roots if root.startswith(self._prefix)]

    # Sessions

    def timeline(self, session_id: str) -> list[Moment]:
        return self._moments("session = ? ORDER BY number", session_id)

    def moment(self, number: int | None) -> Moment | None:
        return next(iter(self._moments("number = ?", number)), None)

    def call(self, session_id: str, call_id: str) -> Moment | None:
        found = self._moments("session = ? AND call = ? ORDER BY number DESC LIMIT 1", session_id, call_id)
        return next(iter(found), None)

    def running(self) -> list[Moment]:
        return self._moments("running ORDER BY number")

    def has_session(self, session_id: str) -> bool:
        return bool(self._moments("session = ? LIMIT 1", session_id))

    def latest_moment(self) -> Moment | None:
        """Of a prompt or a call: a session that was only opened is not the one that a person means."""
        return next(iter(self._moments("kind IN ('prompt', 'call') ORDER BY number DESC LIMIT 1")), None)

    def latest_session(self) -> str:
        moment = self.latest_moment()
        if moment is None:
            raise NotFoundError(f"no session has worked in {self.project} lately.")
        return moment.session

    def sessions(self) -> list[str]:
        return [row[0] for row in self.connection.execute("SELECT DISTINCT session FROM moments")]

    def find_session(self, start: str) -> str:
        """By its id, or the start of it."""
        matches = [session for session in self.sessions() if session.startswith(start)]
        if start in matches:
            return start
        if not matches:
            raise NotFoundError(
                f"there are no snapshots of a session {start!r}. `metaygn sessions` lists them."
            )
        if len(matches) > 1:
            raise BadInputError(f"{len(matches)} sessions begin with {start!r}. Give more of the id.")
        return matches[0]

    def facts(self, session_id: str, cursor: int) -> WorkspaceFacts:
        """What has happened since the facts that had this cursor, or with 0, since the session began."""
        with self._reading():
            clock, gap, unsaved = self.connection.execute(
                "SELECT clock, gap, unsaved FROM project"
            ).fetchone()
            if not cursor:
                first = self._moments("session = ? ORDER BY number LIMIT 1", session_id)
                cursor = first[0].number if first else clock
            changes = self._concerning(session_id, self.changes_since(cursor))
            moments = {number: self.moment(number) for number in {change.moment for change in changes}}
            own = {
                number: moment
                for number, moment in moments.items()
                if moment and moment.session == session_id
            }
            name, head = self.latest()
        told, restored = [], dict[int, list[str]]()
        for change in changes:
            moment = own.get(change.moment)
            file = _of_files(change)
            if file.before == file.after:
                continue
            path = self._as_sessions_spell(change.path)
            told.append(structs.replace(file, path=path, call=moment.call if moment else None))
            if moment and moment.kind in _RESTORING:
                restored.setdefault(moment.number, []).append(path)
        if len(told) > MOST_CHANGES_TOLD:
            gap, told = f"{len(told):,} files changed at once", told[-MOST_CHANGES_TOLD:]
        restorations = tuple(
            Restoration(own[number].label, tuple(paths), redo=own[number].kind is MomentKind.REDO)
            for number, paths in restored.items()
        )
        return WorkspaceFacts(
            snapshot=name,
            changes=tuple(told),
            gap=gap,
            head=head,
            restorations=restorations,
            unsaved=unsaved,
            cursor=clock,
        )

    def _concerning(self, session_id: str, changes: list[Change]) -> list[Change]:
        """A worktree kept inside the project is another branch, and matters only to those who work in it."""
        for root in self.nested_checkouts(worktrees_only=True) if changes else ():
            inside = self._stored(root)
            works_there = self.connection.execute(
                "SELECT 1 FROM changes JOIN moments ON moment = number "
                "WHERE session = ? AND path > ? AND path < ?",
                (session_id, inside + b"/", inside + b"0"),
            ).fetchone()
            if not works_there:
                changes = [change for change in changes if not is_within(change.path, root)]
        return changes

    # Writing, for whoever holds the store's lock

    def tick(self) -> int:
        """The number for a new snapshot or moment."""
        self.connection.execute("UPDATE project SET clock = max(clock + 1, ?)", (time.time_ns() // 1000,))
        return int(self.connection.execute("SELECT clock FROM project").fetchone()[0])

    def is_whole(self) -> bool:
        return bool(self.connection.execute("SELECT whole FROM project").fetchone()[0])

    def save_coverage(self, *, whole: bool, gap: str, unsaved: int) -> None:
        self.connection.execute(
            "UPDATE project SET whole = ?1, gap = ?2, unsaved = ?3 "
            "WHERE (whole, gap, unsaved) != (?1, ?2, ?3)",
            (whole, gap, unsaved),
        )

    def save_entries(self, entries: Mapping[str, Entry | None]) -> None:
        gone = [(self._stored(path),) for path, entry in entries.items() if entry is None]
        rows = [(self._stored(path), *structs.astuple(entry)) for path, entry in entries.items() if entry]
        self.connection.executemany("DELETE FROM entries WHERE path = ?", gone)
        self.connection.executemany(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", sorted(rows)
        )

    def save_snapshot(self, name: str, head: str | None, changes: Iterable[Change]) -> None:
        number = self.tick()
        self.connection.execute("INSERT INTO snapshots VALUES (?, ?, ?)", (number, name, head))
        rows = ((number, self._stored(change.path), *structs.astuple(change)[2:]) for change in changes)
        self.connection.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def save_moment(self, moment: Moment) -> None:
        moment.number = moment.number or self.tick()
        self.connection.execute(
            "INSERT OR REPLACE INTO moments VALUES (?, ?, ?, ?, ?, ?)",
            (moment.number, moment.session, moment.kind, moment.call, moment.running, msgpack.encode(moment)),
        )

    def save_repository(self, repository: Repository) -> None:
        self.connection.execute(
            "INSERT OR REPLACE INTO repositories VALUES (?, ?, ?)",
            (os.fsencode(repository.root), os.fsencode(repository.git_folder), repository.is_worktree),
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Several queries that see the same state."""
        self.connection.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            self.connection.execute("RELEASE reading")

    def _number_of(self, snapshot: str) -> int:
        number = self.connection.execute(
            "SELECT max(number) FROM snapshots WHERE name = ?", (snapshot,)
        ).fetchone()[0]
        if number is None:
            raise NotFoundError(f"the snapshot {snapshot} is no longer kept.")
        return int(number)

    def _changes(self, condition: str, *values: object) -> list[Change]:
        rows = self.connection.execute(
            f"SELECT * FROM changes WHERE {condition} ORDER BY snapshot, path", values
        )
        return [
            Change(
                snapshot, self._absolute(path), before, after, bool(ignored), unsaved, moment, bool(contested)
            )
            for snapshot, path, before, after, ignored, unsaved, moment, contested in rows
        ]

    def _moments(self, condition: str, *values: object) -> list[Moment]:
        rows = self.connection.execute(f"SELECT body FROM moments WHERE {condition}", values)
        return [_decode_moment(row[0]) for row in rows]

    def _stored(self, path: str) -> bytes:
        return os.fsencode(path.removeprefix(self._prefix))

    def _absolute(self, stored: bytes) -> str:
        path = os.fsdecode(stored)
        return path if path.startswith("/") else self._prefix + path

    def _as_sessions_spell(self, path: str) -> str:
        if path.startswith(self._prefix):
            path = os.path.join(self.project, path.removeprefix(self._prefix))
        return well_formed(path)


def _of_files(change: Change) -> FileChange:
    """To all but undo, a folder is the same as nothing."""
    before = change.before if is_file(change.before) else None
    after = change.after if is_file(change.after) else None
    return FileChange(change.path, before, after, ignored=change.ignored)
