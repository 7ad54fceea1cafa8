"""The daemon's use of the memory: recall within a deadline, and filing what tasks have left."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

import structlog
from msgspec import structs

from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.recall import what_to_recall
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.memory import notebook
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.recall import Note, Pointer
from metaygn_daemon.model.session import Session
from metaygn_daemon.store import unfiled
from metaygn_daemon.store.database import open_reader
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import is_excluded

RECALL_SECONDS = 0.15
NOTES_AT_ONCE = 50


class Memories:
    def __init__(
        self,
        engine: Engine,
        connection: sqlite3.Connection,
        home: Home,
        tidy: Callable[[], Awaitable[object]],
    ) -> None:
        """`tidy` has the worker apply the retention zones."""
        self._engine, self._connection, self._tidy = engine, connection, tidy
        self._path = home.memory_database
        self._is_up_to_date = False
        self._filing = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None

    async def add_to(self, facts: Facts, session: Session, event: Event) -> Facts:
        """Whatever is late or goes wrong here, the prompt just goes without."""
        may_recall = event.kind is EventKind.PROMPT or event.cleared
        if not (may_recall and self._engine.world.settings.memory.recall):
            return facts
        with suppress(TimeoutError, sqlite3.Error, MetaygnError):
            async with asyncio.timeout(RECALL_SECONDS):
                handover, query = what_to_recall(session, event, self._engine.journal.beside(session))
                if query is None or not self._path.exists():
                    return structs.replace(facts, handover=handover)
                told = list(session.ledger.recalled)
                found = await asyncio.to_thread(self._recall, session.project, session.id, query, told)
                return structs.replace(facts, pointers=tuple(found))
        return facts

    def file_soon(self) -> None:
        """Without holding up the caller, since an ingest may keep memory.db busy for seconds."""
        if self._engine.trajectories and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self.file())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def file(self) -> None:
        """If memory.db takes no writes, the notes wait in the journal for the next call."""
        excluded = self._engine.world.settings.trajectories.exclude_projects
        try:
            async with self._filing:
                is_untidy = False
                if not self._is_up_to_date and self._path.exists():
                    await asyncio.to_thread(self._bring_up_to_date)
                self._is_up_to_date = True
                while waiting := unfiled.after(self._connection, 0, NOTES_AT_ONCE):
                    notes = [note for note in waiting.values() if not is_excluded(note.project, excluded)]
                    if notes:
                        is_untidy = await asyncio.to_thread(self._file, notes)
                    unfiled.remove(self._connection, waiting)
            if is_untidy:
                await self._tidy()
        except (OSError, sqlite3.Error, MetaygnError) as error:
            structlog.get_logger().warning("notes could not be filed", error=str(error))

    def _recall(self, project: str, session_id: str, query: str, told: list[int]) -> list[Pointer]:
        with closing(open_reader(self._path)) as db:
            db.execute("BEGIN")
            return notebook.recall(db, project, session_id, query, told)

    def _bring_up_to_date(self) -> None:
        with closing(notebook.open_notebook(self._path)) as db:
            notebook.bring_up_to_date(db)

    def _file(self, notes: list[Note]) -> bool:
        with closing(notebook.open_notebook(self._path)) as db:
            notebook.file_notes(db, notes)
            return notebook.is_due_for_tidying(db)
