"""A hook event's whole path through the daemon: parse, gather facts, step, commit, reply.

This is the fault boundary. Whatever raises or runs out of time in here, the hook gets an answer, and a call
that the guard could not finish judging gets a question.
"""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from msgspec import DecodeError, structs

from metaygn_daemon.clients import Client
from metaygn_daemon.clients.senders import Senders
from metaygn_daemon.engine import facts
from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.engine.gathering import Gatherer
from metaygn_daemon.engine.memories import Memories
from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.engine.survey import is_heavy, is_much_to_audit, survey_of
from metaygn_daemon.engine.teacher import Teacher
from metaygn_daemon.engine.workers import Workers
from metaygn_daemon.guard import wanted_files
from metaygn_daemon.loop import runner
from metaygn_daemon.model.events import Event, EventKind, Place, ToolCall
from metaygn_daemon.model.payloads import parse_object
from metaygn_daemon.model.session import PROBE_PREFIX, Session
from metaygn_daemon.store.projects import project_root, repository_of
from metaygn_daemon.workspace.call_files import with_files_on_disk

DEADLINE_SECONDS = 8  # installed hooks give up after ten, and the call then runs unguarded

# Called after an event is answered, with the seconds that it took. It may not block.
Listener = Callable[[Session, Event, Answer, float], None]


class Hooks:
    def __init__(self, engine: Engine, workers: Workers, snapshots: Snapshots, memories: Memories) -> None:
        self.snapshots, self.memories = snapshots, memories
        self.listeners: list[Listener] = [snapshots.hear]
        self._gatherer = Gatherer(engine, snapshots, memories)
        self._engine, self._workers = engine, workers
        self._senders = Senders(self._client_of_session)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def answer(self, route: Client, body: bytes, *, demo: bool = False) -> dict[str, Any]:
        engine, loop = self._engine, asyncio.get_running_loop()
        began, deadline = time.perf_counter(), loop.time() + DEADLINE_SECONDS
        payload = parse_object(body)
        client = self._senders.of(route, payload, body)
        if client is None:
            return {}
        event = client.parse(payload, time.time())
        if event.kind is EventKind.STOP:
            event = await asyncio.to_thread(client.completed, event)
        else:
            event = client.completed(event)
        # The holder's deadline comes before ours, so this wait needs none of its own.
        async with self.lock_of(event.session_id):
            session = engine.session_of(
                event, self._project_of, demo=demo or event.session_id.startswith(PROBE_PREFIX)
            )
            event = self.snapshots.with_call_ids(session, event)
            try:
                async with asyncio.timeout_at(deadline):
                    step = await self._step(session, event, len(body), deadline)
            except Exception as error:
                step = runner.give_up(session, event, engine.world, error)
        if step.consultation:  # outside the lock, so that the session's other calls go on
            await self._consult_teacher(session, step)
        answer = engine.conclude(client, session, event, step)
        loop.call_soon(self._tell_listeners, session, event, answer, time.perf_counter() - began)
        return answer.reply

    def lock_of(self, session_id: str) -> asyncio.Lock:
        """A session's events are judged one at a time, in the order in which they came."""
        # The latest is held on to, since the next event is most often of the same session.
        self._latest_lock = self._locks.get(session_id) or self._locks.setdefault(session_id, asyncio.Lock())
        return self._latest_lock

    async def close(self) -> None:
        await self._gatherer.close()
        await self._workers.close()
        await self.snapshots.close()
        await self.memories.close()

    async def _step(self, session: Session, event: Event, size: int, deadline: float) -> runner.Step:
        world = self._engine.world
        place = world.place_of(session, event)
        heavy = is_heavy(event, place, size)
        covered = self.snapshots.covers(session)
        if event.call:
            event = await self._with_files(session, event, event.call, place, heavy=heavy)
        if heavy:
            survey = await self._workers.run(survey_of, event, place, covered)
        else:
            survey = survey_of(event, place, covered)
        gathered = await self._gatherer.gather(session, event, place, survey, deadline)
        added = 0
        if survey.cut_checks or session.ledger.background:
            event, added = await facts.with_full_output(session, event, survey)
        if heavy or is_much_to_audit(gathered) or (added and is_heavy(event, place, size + added)):
            return await self._workers.step(session, event, gathered)
        return runner.step(session, event, world, gathered)

    async def _with_files(
        self, session: Session, event: Event, call: ToolCall, place: Place, *, heavy: bool
    ) -> Event:
        """Give the call the text of the scripts that it runs. Most calls run none."""
        is_here = os.access(place.project, os.F_OK)  # and not on another machine or in a container
        if not (is_here and (heavy or wanted_files(call, place, session.ledger.files))):
            return event
        run = self._workers.run if heavy else asyncio.to_thread
        call = await run(with_files_on_disk, call, place, session.ledger.created_files)
        return structs.replace(event, call=call)

    async def _consult_teacher(self, session: Session, step: runner.Step) -> None:
        settings = self._engine.world.settings.teacher
        if not settings.enabled or session.demo:
            return
        try:
            await Teacher(settings, self._engine.learning).improve(step, session.id)
        except Exception as error:
            step.errors.append(("teacher", error))

    def _tell_listeners(self, session: Session, event: Event, answer: Answer, seconds: float) -> None:
        for listener in self.listeners:
            listener(session, event, answer, seconds)

    def _client_of_session(self, session_id: str) -> str | None:
        try:
            session = self._engine.journal.find(session_id)
        except (sqlite3.Error, DecodeError):  # `session_of` reports it
            return None
        return session.client if session else None

    def _project_of(self, cwd: str) -> str:
        folder = project_root(Path(cwd))
        repository = repository_of(folder)
        if repository:
            self._engine.note_checkout(str(folder), repository)
        return str(folder)
