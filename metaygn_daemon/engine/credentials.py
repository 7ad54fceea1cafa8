"""Know a project's secrets before its event is judged, and take new ones out of what came just before."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence

import structlog
from msgspec import msgpack

from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.recorder import Write
from metaygn_daemon.engine.survey import Survey
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.session import Ledger, Session
from metaygn_daemon.model.workspace import FileChange
from metaygn_daemon.privacy import known
from metaygn_daemon.privacy.redact import hide_known
from metaygn_daemon.session import lifecycle
from metaygn_daemon.store.credentials import files_of
from metaygn_daemon.store.database import empty_log, file_of
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.rewriting import cleaned_cell, rewrite_latest
from metaygn_daemon.workspace.credentials import learn_credentials

WAIT_SECONDS = 1  # on a slow disk the event goes on, and so does the reading
MOST_CHANGES = 200
_SEARCHED_AT = (EventKind.SESSION_START, EventKind.PROMPT, EventKind.STOP)


class Credentials:
    def __init__(self, engine: Engine, home: Home) -> None:
        self._engine, self._home = engine, home

    async def learn(self, session: Session, event: Event, survey: Survey) -> None:
        """A call that has yet to run knows nothing that the last result did not, so it costs no look."""
        version = known.version()
        known.add(survey.secrets)
        if session.project:
            files = files_of(session.project)
            if files.is_new:
                await _in_thread(lambda: learn_credentials(self._home, session.project))
            elif event.kind in _SEARCHED_AT and files.is_due_for_search():
                await _in_thread(files.search)
            elif event.call is None and (files.watch(survey.credential_files) or files.is_stale()):
                await _in_thread(files.refresh)
        if known.version() != version:
            await self._hide_in_past(session)

    async def learn_from_changes(self, session: Session, changes: Sequence[FileChange]) -> None:
        """Snapshots see a new file wherever a program has put it."""
        files, version = files_of(session.project), known.version()
        if files.watch(change.path for change in changes[:MOST_CHANGES]):
            await _in_thread(files.refresh)
        if known.version() != version:
            await self._hide_in_past(session)

    async def _hide_in_past(self, session: Session) -> None:
        """A person often gives a value in a prompt, and only then does the agent put it in a file."""
        if not session.event_count:
            return
        packed = msgpack.encode(session.ledger)
        cleaned = cleaned_cell(packed, hide_known)
        if isinstance(cleaned, bytes) and cleaned != packed:
            lifecycle.replace_ledger(session, msgpack.decode(cleaned, type=Ledger))
            self._engine.recorder.commit(Write(session, []))
        connection = self._engine.connection
        try:
            if rewrite_latest(connection, session.id, hide_known) and file_of(connection):
                await _in_thread(lambda: empty_log(self._home.database))
        except sqlite3.Error as error:
            structlog.get_logger().warning("a secret could not be taken out of the journal", error=str(error))


async def _in_thread(work: Callable[[], object]) -> None:
    await asyncio.wait([asyncio.get_running_loop().run_in_executor(None, work)], timeout=WAIT_SECONDS)
