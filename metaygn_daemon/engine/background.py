"""Work that follows a reply instead of delaying it: counting tokens, signing episodes, ending idle tasks."""

import asyncio
import contextlib
import os
import sqlite3
import time
from collections import OrderedDict
from pathlib import Path

import structlog

from metaygn_daemon.clients import CLIENTS, Client
from metaygn_daemon.clients.history.claude_code import subagent_transcripts
from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.engine.forgetting import remove_events
from metaygn_daemon.engine.live import Hooks
from metaygn_daemon.model.effects import UsageReport
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.payloads import parse_object
from metaygn_daemon.model.session import Session
from metaygn_daemon.session.tasks import IDLE_SECONDS
from metaygn_daemon.store import checkouts, remains, removal
from metaygn_daemon.store.database import checkpoint, file_of, is_locked_out, transaction

log = structlog.get_logger()

SWEEP_SECONDS = 60
RETRY_SECONDS = 0.5  # while the database takes no writes
TRANSCRIPTS_FOLLOWED = 1000
LULL_SECONDS = 0.005  # hooks come in bursts, and this work waits for the end of one...
MOST_WAIT_SECONDS = 1  # ...but not for ever
ROWS_PER_CHECKPOINT = 500


class Background:
    def __init__(self, engine: Engine, hooks: Hooks, connection: sqlite3.Connection) -> None:
        self._engine, self._hooks, self._connection = engine, hooks, connection
        self._due: dict[str, Session] = {}
        self._offsets: OrderedDict[Path, int] = OrderedDict()
        self._unsaved_usage: dict[str, list[UsageReport]] = {}  # by session
        self._unsaved_costs: list[tuple[str, float, float, float]] = []
        self._total_costs: OrderedDict[str, tuple[float, float]] = OrderedDict()  # the latest, with its time
        self._wake = asyncio.Event()
        self._checkpointed_at = 0  # the connection's count of changed rows

    def hear(self, session: Session, event: Event, answer: Answer, _seconds: float) -> None:
        if event.usage:
            self._unsaved_usage.setdefault(session.id, []).append(event.usage)
            self._wake.set()
        budget = self._engine.world.settings.budget
        counts_tokens = event.call is not None and any((budget.tokens, budget.cost_usd))
        if answer.task_ended or event.kind in (EventKind.STOP, EventKind.SESSION_END) or counts_tokens:
            self._due[session.id] = session
            self._wake.set()
        elif self._engine.recorder.fault:
            self._wake.set()

    def hear_total_cost(self, session_id: str, usd: float, now: float) -> None:
        """A client's running total. Only its rises count: it may have begun before we did, or begin again."""
        before, since = self._total_costs.pop(session_id, (usd, now))
        self._total_costs[session_id] = (usd, now)
        if len(self._total_costs) > TRANSCRIPTS_FOLLOWED:
            self._total_costs.popitem(last=False)
        if usd > before:
            self._unsaved_costs.append((session_id, since, now, usd - before))
            self._wake.set()

    async def run(self) -> None:
        next_sweep = 0.0
        try:
            if self._engine.trajectories:
                self._engine.trajectories.repair()
        except Exception:
            log.exception("the trajectory files could not be repaired")
        while True:
            self._wake.clear()
            settled = True
            try:
                if time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + SWEEP_SECONDS
                    await self._sweep(time.time())
                await self._lull()
                settled = await self.settle()
            except Exception as error:
                settled = not is_locked_out(error)
                if settled:
                    log.exception("background work failed")
            if not settled:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_SECONDS):  # 3.11's wait_for can swallow a cancellation
                    await self._wake.wait()

    async def settle(self) -> bool:
        """Do all that is due. Returns False if the database takes no writes."""
        while await self._engine.recorder.catch_up():
            while self._due:  # before any signing, so that each episode gets its tokens
                await self._read_usage(self._due.popitem()[1])
            self._save_usage()
            self._engine.evolve()
            if not await self._engine.seal_between_hooks():
                self._hooks.memories.file_soon()
                return True
            await asyncio.sleep(0)
        return False

    async def _lull(self) -> None:
        deadline, changes = time.monotonic() + MOST_WAIT_SECONDS, -1
        while changes != self._connection.total_changes and time.monotonic() < deadline:
            changes = self._connection.total_changes
            await asyncio.sleep(LULL_SECONDS)

    async def _sweep(self, now: float) -> None:
        journal = self._engine.journal
        for session_id in journal.with_idle_tasks(now - IDLE_SECONDS):
            if not self._hooks.lock_of(session_id).locked():
                self._end_idle_task(journal.get(session_id), now)
        journal.unload_idle(now - IDLE_SECONDS)
        await self._find_repositories()
        if days := self._engine.world.settings.journal.retention_days:
            for session_id in removal.expired_sessions(self._connection, now - days * 86_400):
                await remove_events(self._engine, self._connection, session_id)
        if path := file_of(self._connection):
            await self._checkpoint(Path(path))
        await self._hooks.snapshots.sweep(now)
        await asyncio.to_thread(remains.finish_wiping, self._hooks.snapshots.home)

    async def _find_repositories(self) -> None:
        """Of what an earlier version or `replay --record` stored, and of folders whose remote has changed."""
        known = checkouts.known_folders(self._connection)
        for folder, repository in (await asyncio.to_thread(checkouts.outdated, known)).items():
            self._engine.note_checkout(folder, repository)

    def _end_idle_task(self, session: Session, now: float) -> None:
        """The stored row may be older than the session, whose latest events can be waiting to be saved."""
        if now - (session.last_seen or 0) >= IDLE_SECONDS:
            self._engine.end_task(session)
            self._due[session.id] = session

    async def _checkpoint(self, database: Path) -> None:
        if self._connection.total_changes - self._checkpointed_at >= ROWS_PER_CHECKPOINT:
            self._checkpointed_at = self._connection.total_changes
            await asyncio.to_thread(checkpoint, database)

    async def _read_usage(self, session: Session) -> None:
        if session.transcript and os.path.isfile(session.transcript):  # noqa: ASYNC240
            client, transcript = CLIENTS[session.client], Path(session.transcript)
            reports = await asyncio.to_thread(self._read_new_usage, client, transcript)
            self._unsaved_usage.setdefault(session.id, []).extend(reports)

    def _save_usage(self) -> None:
        for session_id, reports in list(self._unsaved_usage.items()):
            with transaction(self._connection):
                self._engine.history.add_usage(session_id, reports)
                self._engine.learning.measure_contexts(session_id)
            del self._unsaved_usage[session_id]
        while self._unsaved_costs:
            self._engine.history.add_cost(*self._unsaved_costs[-1])
            self._unsaved_costs.pop()

    def _read_new_usage(self, client: Client, transcript: Path) -> list[UsageReport]:
        reports = []
        for path in (transcript, *subagent_transcripts(transcript)):
            offset = self._offsets.pop(path, 0)
            with contextlib.suppress(OSError), path.open("rb") as file:
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):  # still being written
                        break
                    offset += len(line)
                    with contextlib.suppress(BadInputError):
                        mentions_tokens = b"token" in line or b"Token" in line
                        if mentions_tokens and (report := client.usage_in(parse_object(line))):
                            reports.append(report)
            self._offsets[path] = offset
        while len(self._offsets) > TRANSCRIPTS_FOLLOWED:
            self._offsets.popitem(last=False)
        return reports
