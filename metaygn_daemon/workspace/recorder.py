"""Taking snapshots, and entering a session's prompts and calls in the project's history.

The daemon and `metaygn undo` may both do so, one at a time: each step holds the store's lock and is one
transaction.
"""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.shell.paths import is_within, name_of
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.workspace import coverage, retention
from metaygn_daemon.workspace.authorship import LONGEST_COMMAND_SECONDS, Claims
from metaygn_daemon.workspace.checkouts import Checkouts
from metaygn_daemon.workspace.history import DATABASE_NAME, History, store_of
from metaygn_daemon.workspace.records import Entry, Moment, MomentKind
from metaygn_daemon.workspace.scan import Scan, TooManyFilesError
from metaygn_daemon.workspace.targets import Targets, named_paths
from metaygn_daemon.workspace.tree import Tree

LATE = "the snapshot before the call was late"
MISSED = "no snapshot was taken before the call"
TOO_WIDE = "in a folder that holds more than a project, only the files that a call names are recorded"
TOO_MANY = "the project has more files than snapshots.max_files, so only those that a call names are recorded"


class StoreError(MetaygnError):
    code = "snapshots_failed"


class Workspace:
    """For one thread at a time."""

    def __init__(self, home: Home, project: str, settings: SnapshotSettings) -> None:
        self.home, self.project, self.settings = home, project, settings
        self.root = os.path.realpath(project)
        self.store = store_of(home, project)
        self._narrowed = TOO_WIDE if coverage.is_too_wide(self.root) else ""
        self._own = os.path.realpath(home.data)
        self._checkouts = Checkouts(self.root)
        self._history: History | None = None
        self._tree: Tree | None = None
        self._inode = self._version = 0
        self._is_locked = False
        self._git_has_moved = True
        self._gap = ""

    @property
    def history(self) -> History:
        if self._history is None:
            with self.locked():
                return self.history
        return self._history

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            self._tree = Tree(self.root, self.history.entries())
        return self._tree

    def close(self) -> None:
        if self._history:
            self._history.close()
        self._history = self._tree = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out, and notice what they have done meanwhile."""
        if self._is_locked:
            yield
            return
        with FileLock(private_folder(self.store)):
            self._is_locked = True
            try:
                self._connect()
                yield
            except sqlite3.DatabaseError as error:
                if retention.is_damage(error):  # it can give nothing back, so a new one begins
                    self.close()
                    shutil.rmtree(self.store)
                raise StoreError(f"the store of snapshots cannot be used: {error}") from error
            finally:
                self._is_locked = False

    def catch_up(self) -> None:
        """Take a snapshot of the whole project."""
        with self._step():
            self._snapshot(self.history.running(), everything=True)

    def look_at(self, paths: Sequence[str]) -> None:
        """Take a snapshot of these paths only, wherever they are."""
        with self._step():
            self._snapshot(self.history.running(), everything=False, named=paths)

    def committed_hash(self, path: str) -> str | None:
        repository = self._checkouts.around(path)
        return repository.hashes.get(path) if repository else None

    def mark(self, session_id: str, kind: MomentKind, label: str = "", *, ends_calls: bool = True) -> None:
        """Enter a session's start, a prompt or a stop."""
        with self._step():
            running = self.history.running()
            self._snapshot(running, everything=True)
            if ends_calls:
                self._finish([moment for moment in running if moment.session == session_id])
            if kind is not MomentKind.START or not self.history.has_session(session_id):
                self.enter(Moment(session=session_id, kind=kind, label=label, started_at=time.time()))

    def begin(self, call: Moment, targets: Targets, deadline: float = float("inf")) -> None:
        """Before a call.

        Past the deadline the hook has been answered, and the call may be running already.
        """
        named = named_paths(targets.effects)
        call.anywhere, call.named, call.running = (
            targets.anywhere,
            dict.fromkeys(map(os.fsencode, named)),
            True,
        )
        with self._step():
            self.suspend(call.session, call.call or "")  # if its hook has come twice
            running = self.history.running()
            scan = self._scan(running, everything=targets.anywhere, named=named)
            if time.time() > deadline:
                call.gap = LATE
                self.enter(call)
                self._commit(scan, [*running, call])
            else:
                self._commit(scan, running)
                self.enter(call)

    def end(self, call: Moment, targets: Targets) -> None:
        """After a call, whose `ended_at` is set. One whose start was not seen is entered now."""
        with self._step():
            begun = self.history.call(call.session, call.call or "")
            if begun and begun.ended_at is not None:
                return
            named: list[str] = []
            if begun is None:
                named = named_paths(targets.effects)
                call.anywhere, call.named = targets.anywhere, dict.fromkeys(map(os.fsencode, named))
                call.gap, call.started_at = MISSED, 0
                begun = self.enter(call)
            begun.ended_at = call.ended_at
            self.conclude(begun, everything=begun.anywhere, named=named)

    def conclude(self, moment: Moment, *, everything: bool = False, named: Sequence[str] = ()) -> None:
        """Take the snapshot after a call or an undo."""
        with self._step():
            others = [other for other in self.history.running() if other.number != moment.number]
            self._snapshot([*others, moment], everything=everything, named=named)
            self._finish([moment])

    def suspend(self, session_id: str, call_id: str) -> None:
        """The call was stopped. It claims no change, unless it is approved and its result comes."""
        with self._step():
            call = self.history.call(session_id, call_id)
            if call and call.running:
                self._finish([call])

    def watch(self, session_id: str, call_id: str, paths: Sequence[str]) -> None:
        """Save more paths that a call which has just begun turns out to touch."""
        with self._step():
            running = self.history.running()
            call = self.history.call(session_id, call_id)
            others = [moment for moment in running if call is None or moment.number != call.number]
            self._snapshot(others, everything=False, named=paths)
            if call:
                call.named |= dict.fromkeys(map(os.fsencode, paths))
                self.history.save_moment(call)

    def mark_green(self, session_id: str, call_id: str) -> None:
        with self._step():
            call = self.history.call(session_id, call_id)
            if call:
                call.green = True
                self.history.save_moment(call)

    def enter(self, moment: Moment) -> Moment:
        """Add a moment to its session's timeline, at the latest snapshot."""
        moment.before, moment.head = self.history.latest()
        moment.after = moment.before
        moment.gap = moment.gap or (self._gap if moment.anywhere else "")
        if moment.kind is not MomentKind.START and not self.history.has_session(moment.session):
            self.enter(Moment(session=moment.session, kind=MomentKind.START, started_at=moment.started_at))
        self.history.save_moment(moment)
        return moment

    def rescue(self) -> bool:
        """Copy some of what only git still holds. Returns whether to go on."""
        with self.locked():
            contents = self.history.contents
            return contents.has_displaced() and contents.rescue(retention.room(self.home, self.settings))

    def _connect(self) -> None:
        database = self.store / DATABASE_NAME
        if self._history and not (database.exists() and database.stat().st_ino == self._inode):
            self.close()  # it was forgotten, or it expired
        if self._history is None:
            self._history = History(self.store, self.project)
            self._inode = database.stat().st_ino
            self._checkouts, self._git_has_moved = Checkouts(self.root), True
        version = self._history.connection.execute("PRAGMA data_version").fetchone()[0]
        if version != self._version:
            self._version, self._tree = version, None

    @contextmanager
    def _step(self) -> Iterator[None]:
        with self.locked():
            was_whole = self.history.is_whole()
            try:
                with transaction(self.history.connection):
                    yield
            except BaseException:
                # What is in memory may be ahead of what was committed.
                self._tree, self._git_has_moved = None, True
                self._checkouts = Checkouts(self.root)
                raise
            if not (was_whole or self._narrowed or self.history.connection.in_transaction):
                self.history.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _finish(self, moments: Iterable[Moment]) -> None:
        for moment in moments:
            moment.running, moment.after = False, self.history.latest()[0]
            self.history.save_moment(moment)

    def _snapshot(self, running: Sequence[Moment], *, everything: bool, named: Sequence[str] = ()) -> None:
        self._commit(self._scan(running, everything=everything, named=named), running)

    def _scan(self, running: Sequence[Moment], *, everything: bool, named: Sequence[str]) -> Scan:
        self._git_has_moved |= self._checkouts.refresh()
        first = not self.history.is_whole()
        scan = self._new_scan()
        if (everything or first) and not self._narrowed:
            try:
                scan = self._walk(first=first)
            except TooManyFilesError:
                self._narrowed = TOO_MANY
        whole = not self._narrowed
        watched = [moment for moment in running if moment.gap != MISSED]
        expected = dict.fromkeys(os.fsdecode(path) for moment in watched for path in moment.named)
        for path in expected | dict.fromkeys(named):
            scan.look_at(path, whole=whole, discovering=path not in expected)
        scan.finish()
        return scan

    def _walk(self, *, first: bool) -> Scan:
        scan = self._new_scan()
        scan.walk(first=first, thorough=self._git_has_moved)
        self._git_has_moved = False
        self._gap = (
            f"{len(scan.unreadable)} of the project's folders could not be read" if scan.unreadable else ""
        )
        return scan

    def _new_scan(self) -> Scan:
        room = partial(retention.room, self.home, self.settings)
        return Scan(
            self.tree, self._checkouts, self.history.contents, self.settings, room=room, own=self._own
        )

    def _commit(self, scan: Scan, running: Sequence[Moment]) -> None:
        history, tree = self.history, self.tree
        claims = Claims(running, self._others_work_in())
        changes = [claims.assign(change, scan.changed_at.get(change.path)) for change in scan.changes]
        entries: dict[str, Entry | None] = {
            path: entry for path, entry in scan.entries.items() if entry != tree.get(path)
        }
        tree.update(entries)
        history.save_entries(entries)
        history.contents.displace(scan.displaced)
        head = self._checkouts.head
        if changes or history.latest() != (tree.name, head):
            history.save_snapshot(tree.name, head, changes)
        for repository in self._checkouts.found:
            if repository.git_folder:
                history.save_repository(repository)
        self._gap = self._narrowed or self._gap
        history.save_coverage(whole=not self._narrowed, gap=self._gap, unsaved=tree.unsaved)
        self._git_has_moved |= any(name_of(change.path) == ".gitignore" for change in changes)
        # A call that was never heard of again must not claim deletions for ever.
        too_old = time.time() - LONGEST_COMMAND_SECONDS
        self._finish(moment for moment in running if moment.ended_at is None and moment.started_at < too_old)

    def _others_work_in(self) -> Callable[[str, float], bool]:
        """A worktree inside the project may be the project of another session, which has its own history."""

        @cache
        def busy_checkouts(since: float) -> list[str]:
            nested = {*self.history.nested_checkouts(), *(found.root for found in self._checkouts.found)}
            return [root for root in nested - {self.root} if _is_active(self.home, root, since)]

        return lambda path, since: any(is_within(path, root) for root in busy_checkouts(since))


def _is_active(home: Home, project: str, since: float) -> bool:
    if not History.exists(home, project):
        return False
    with closing(History.open(home, project)) as history:
        latest = history.latest_moment()
        return latest is not None and (latest.running or (latest.ended_at or latest.started_at) >= since)
