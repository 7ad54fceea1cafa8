"""Past sessions, run through the core. Nothing is read from a path that they name.

The exception is a replay that is recorded, which reads the project's credential files to hide their values.
"""

import gc
import multiprocessing
import os
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from msgspec import structs

from metaygn_daemon.clients import CLIENTS
from metaygn_daemon.clients.history import read_transcript
from metaygn_daemon.clients.history.items import Damaged, Spent, Transcript, Unknown
from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.engine.logs import log_to
from metaygn_daemon.engine.recall import what_to_recall
from metaygn_daemon.engine.recorder import worth_keeping
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.loop.shown_secrets import secrets_of
from metaygn_daemon.memory import notebook
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.session import Session
from metaygn_daemon.privacy import known
from metaygn_daemon.store import credentials, unfiled
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.history import StoredHistory
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import SESSIONS_BESIDE
from metaygn_daemon.store.settings_file import load_settings

T = TypeVar("T")

_BYTES_WORTH_A_PROCESS = 1 << 20
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


class Judged(NamedTuple):
    session: Session
    event: Event
    answer: Answer


class _DryHistory(StoredHistory):
    """Its sessions are in no table."""

    def __init__(self, connection: sqlite3.Connection, sessions: dict[str, Session]) -> None:
        super().__init__(connection)
        self._sessions = sessions

    def beside(self, session: Session) -> Iterator[Session]:
        others = (each for each in reversed(self._sessions.values()) if each is not session)
        return islice((each for each in others if each.project == session.project), SESSIONS_BESIDE)


class DryEngine(Engine):
    """Learns from one session for the next, as the daemon does, but in memory and without a journal."""

    def __init__(self) -> None:
        home, connection = Home.locate(), open_scratch_database()
        self._sessions: dict[str, Session] = {}  # the one last heard from comes last
        self._last_filed = 0
        self._blank = open_scratch_database()
        world = build_world(home, load_settings(home), connection)
        super().__init__(replace(world, history=_DryHistory(connection, self._sessions)), connection, None)

    def reset(self) -> None:
        self._blank.backup(self.connection)  # `deserialize` would need SQLite 3.36
        super().__init__(self.world, self.connection, None)
        self._sessions.clear()
        self._last_filed = 0
        vars(self).pop("_notebook", None)

    def recall(self, facts: Facts, session: Session, event: Event) -> Facts:
        if not self.world.settings.memory.recall or self._sessions.keys() <= {session.id}:
            return facts
        handover, query = what_to_recall(session, event, self.world.history.beside(session))
        if query is None:
            return structs.replace(facts, handover=handover)
        # By a name that is no path, so that nothing is looked for on this machine.
        waiting = unfiled.after(self.connection, self._last_filed)
        self._last_filed = max(waiting, default=self._last_filed)
        notes = (structs.replace(note, project=f"replay:{note.project}") for note in waiting.values())
        notebook.file_notes(self._notebook, notes)
        project, told = f"replay:{session.project}", session.ledger.recalled
        found = notebook.recall(self._notebook, project, session.id, query, told)
        if event.time is None:  # the entries then have today's date, which means nothing
            found = [structs.replace(pointer, day="undated") for pointer in found]
        return structs.replace(facts, pointers=tuple(found))

    def finish(self) -> list[Note]:
        """End every session, and give what they have left for the memory."""
        for session in list(self._sessions.values()):
            end = Event(client=session.client, name="End", kind=EventKind.SESSION_END, session_id=session.id)
            self.judge(
                CLIENTS[session.client], session, structs.replace(end, time=session.last_seen), Facts()
            )
        return list(unfiled.after(self.connection, 0).values())

    @cached_property
    def _notebook(self) -> sqlite3.Connection:
        return notebook.open_notebook(None)

    def _commit(self, session: Session, event: Event, step: runner.Step, reply: dict[str, Any]) -> str:
        self.journal.mark_unsaved(session)  # which keeps it in memory
        self._sessions.pop(session.id, None)
        self._sessions[session.id] = session
        for effect in worth_keeping(session, step.effects):
            self.history.remember(session.id, effect)
        return ""


def replay(
    transcript: Transcript, engine_of: Callable[[str], Engine]
) -> Iterator[Judged | Damaged | Unknown]:
    """`engine_of` takes a session's id."""
    for item in read_transcript(transcript):
        if isinstance(item, Spent):
            engine = engine_of(item.session_id)
            budget = engine.world.settings.budget
            if engine.trajectories or budget.tokens or budget.cost_usd:
                engine.history.add_usage(item.session_id, [item.report])
        elif isinstance(item, Event):
            yield _judge(engine_of(item.session_id), structs.replace(item, transcript=None))
        else:
            yield item


def blank_engine() -> DryEngine:
    """This process's one, knowing nothing of earlier transcripts. A result then depends on no other's."""
    engine = _dry_engine()
    engine.reset()
    return engine


@contextmanager
def on_every_core(
    work: Callable[[Transcript], T], transcripts: Sequence[Transcript]
) -> Iterator[Iterable[T]]:
    """The results, in order. Enter it before starting any thread, since it may fork."""
    worthwhile = sum(transcript.size() for transcript in transcripts) // _BYTES_WORTH_A_PROCESS
    processes = min(os.cpu_count() or 1, len(transcripts), worthwhile)
    if processes < 2:
        yield map(work, transcripts)
        return
    _dry_engine()  # bad settings are reported here, and forked workers inherit what it has loaded
    pool = ProcessPoolExecutor(processes, initializer=_become_worker)
    try:
        yield pool.map(work, transcripts)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@cache
def _dry_engine() -> DryEngine:
    return DryEngine()


def _judge(engine: Engine, event: Event) -> Judged:
    session = engine.session_of(event, str)
    if engine.trajectories:
        credentials.learn(session.project)
        known.add(secrets_of(event, engine.world.place_of(session, event))[0])
    facts = Facts(local_hour=None if event.time is None else time.localtime(event.time).tm_hour)
    if isinstance(engine, DryEngine):
        facts = engine.recall(facts, session, event)
    return Judged(session, event, engine.judge(CLIENTS[event.client], session, event, facts))


def _become_worker() -> None:
    log_to(None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
