"""This home as a member of its team: what the commands and the worker do."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import NamedTuple

from metaygn_daemon.memory import notebook
from metaygn_daemon.memory.store.projects import unite_checkouts
from metaygn_daemon.model.errors import ConflictError, MetaygnError
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store import checkouts
from metaygn_daemon.store.database import empty_log, open_database, transaction
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.keys import load_keyring
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.team import machines
from metaygn_daemon.team.embedding import Model
from metaygn_daemon.team.machines import Machine, NotAMemberError
from metaygn_daemon.team.outgoing import Outgoing, is_kept_private, open_outgoing
from metaygn_daemon.team.receiving import Receiver
from metaygn_daemon.team.sending import Sender
from metaygn_daemon.team.server import PATIENCE_SECONDS, Server
from metaygn_daemon.team.state import State

_LOCK_SECONDS = 120
_PROBE_SECONDS = 5


class Synced(NamedTuple):
    """Rows, deleted ones included."""

    sent: int
    received: int


class Moved(NamedTuple):
    """What came into a repository from another remote, or from none, and waits for `share`."""

    folders: list[str]
    notes: int


class Client:
    def __init__(self, db: sqlite3.Connection, home: Home, settings: TrajectorySettings) -> None:
        self.state, self.log = State(db), TrajectoryLog(db, home, settings)
        self._home, self._settings = home, settings

    def connect(self, patience: float = PATIENCE_SECONDS) -> Server:
        return Server(self.state.membership().url, patience)

    def outgoing(
        self, projects: Mapping[str, bool], *, with_moved: bool = False
    ) -> AbstractContextManager[Outgoing]:
        return open_outgoing(self.state.db, self.log, self._settings, projects, with_moved=with_moved)

    def find_checkouts(self, known: dict[str, str]) -> None:
        """The daemon may not have seen every remote yet, and what `share` shows must be all that leaves."""
        db = self.state.db
        for folder, repository in (checkouts.outdated(checkouts.known_folders(db)) | known).items():
            checkouts.note_checkout(db, folder, repository)
        with closing(notebook.open_notebook(self._home.memory_database)) as memory, transaction(memory):
            unite_checkouts(memory)

    def share(self, repository: str, *, trajectories: bool) -> None:
        """With all that has moved into it."""
        with self.outgoing({repository: trajectories}) as outgoing:
            outgoing.notes.release_moved()
        self.state.share(repository, trajectories=trajectories)

    def moved(self, repository: str) -> Moved:
        with self.outgoing({repository: False}) as outgoing:
            return Moved(self.state.moved_folders(repository), outgoing.notes.count_moved())

    def is_excluded(self, repository: str) -> bool:
        return is_kept_private(self.state.db, repository, self._settings)

    def join(self, server: Server) -> Machine:
        with self.exclusively():
            return machines.join(server, self.state, self.log)

    def leave(self, *, tell_server: bool = True) -> None:
        with self.exclusively():
            if tell_server:
                with self.connect() as server:
                    machines.leave(server, self.state, self.log)
            self.state.leave()
            with self.outgoing({}) as outgoing:
                outgoing.notes.stop_watching()
        empty_log(self._home.database)

    def probe(self) -> list[Machine]:
        """Those that are in the team now. It raises what a sync would, and changes nothing."""
        with self.connect(_PROBE_SECONDS) as server, server.transaction(read_only=True):
            _, everyone = machines.roll_call(server, self.state, self.log)
        return [machine for machine in everyone if not machine.has_left]

    def sync(self, model: Model | None, *, resend: bool = False) -> Synced:
        """How it went is kept for `status`."""
        with self.exclusively():
            try:
                with self.connect() as server:
                    synced = self._sync(server, model, resend=resend)
            except Exception as error:
                if isinstance(error, NotAMemberError):  # no deletion would ever reach the copies
                    self.state.drop_copies()
                self.state.note_sync(_problem(error))
                raise
            self.state.note_sync("")
        return synced

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self._home.data / "team.lock", _LOCK_SECONDS))
            except BlockingIOError:
                raise ConflictError("a long sync is under way. Try again when it is over.") from None
            yield

    def _sync(self, server: Server, model: Model | None, *, resend: bool) -> Synced:
        with server.transaction(read_only=True):
            ours, everyone = machines.roll_call(server, self.state, self.log)
            machines.remember(self.state, everyone)
            receiver = Receiver(server, self.state)
            receiver.receive(everyone)
        machines.forget_departed(self.state, everyone)
        if receiver.has_deleted:
            empty_log(self._home.database)
        known = self.state.membership()
        with self.outgoing(self.state.projects()) as outgoing:
            sender = Sender(server, self.state, outgoing, self.log, model)
            if resend or (ours.epoch, ours.version) != (known.epoch, known.version):
                sender.take_stock(distrust=resend)
            sender.send_lessons_and_notes()
            sender.send_log()
        if not machines.vouches_for(ours.key, load_keyring(self._home)):
            raise MetaygnError(
                "this machine's signing key is not the one that it registered, so the team cannot verify "
                "its trajectories. Run `metaygn team join URL` again."
            )
        return Synced(sender.changes, receiver.changes)


def _problem(error: Exception) -> str:
    if isinstance(error, MetaygnError):
        return str(error)
    return f"the sync failed ({type(error).__name__}). Run `metaygn team sync` to see why."


@contextmanager
def open_client(home: Home, settings: TrajectorySettings) -> Iterator[Client]:
    with closing(open_database(home.database)) as db:
        yield Client(db, home, settings)
