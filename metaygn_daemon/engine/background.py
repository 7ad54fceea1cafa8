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
from metaygn_daemon.clients.claude_transcript import subagent_transcripts
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.model.effects import UsageReport
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.payloads import parse_object
from metaygn_daemon.model.session import Session
from metaygn_daemon.session.tasks import IDLE_SECONDS
from metaygn_daemon.store import removal
from metaygn_daemon.store.database import checkpoint, file_of, transaction

log = structlog.get_logger()

SWEEP_SECONDS = 60
TRANSCRIPTS_FOLLOWED = 1000
LULL_SECONDS = 0.005  # hooks come in bursts, and a chore waits for the end of one...
MOST_WAIT_SECONDS = 1  # ...but not for ever
ROWS_PER_CHECKPOINT = 500


class Background:
    def __init__(self, engine: Engine, connection: sqlite3.Connection) -> None:
        self._engine, self._connection = engine, connection
        self._due: dict[str, Session] = {}
        self._offsets: OrderedDict[Path, int] = OrderedDict()
        self._wake = asyncio.Event()
        self._checkpointed_at = 0  # the connection's count of changed rows

    def catch_up(self, session: Session) -> None:
        """Soon, read what the session has spent and sign what is ready."""
        self._due[session.id] = session
        self._wake.set()

    async def run(self) -> None:
        next_sweep = 0.0
        try:
            self._engine.repair()
        except Exception:
            log.exception("the trajectory files could not be repaired")
        while True:
            self._wake.clear()
            try:
                if time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + SWEEP_SECONDS
                    await self._sweep(time.time())
                await self._lull()
                await self.settle()
            except Exception:
                log.exception("a chore failed")
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_SECONDS):  # 3.11's wait_for can swallow a cancellation
                    await self._wake.wait()

    async def settle(self) -> None:
        while True:
            while self._due:  # before any signing, so that each episode gets its tokens
                await self._count_tokens(self._due.popitem()[1])
            self._engine.evolve()
            if not self._engine.seal():
                return
            await asyncio.sleep(0)

    async def _lull(self) -> None:
        deadline, changes = time.monotonic() + MOST_WAIT_SECONDS, -1
        while changes != self._connection.total_changes and time.monotonic() < deadline:
            changes = self._connection.total_changes
            await asyncio.sleep(LULL_SECONDS)

    async def _sweep(self, now: float) -> None:
        journal = self._engine.journal
        for session_id in journal.with_idle_tasks(now - IDLE_SECONDS):
            session = journal.get(session_id)
            self._engine.end_task(session)
            self._due[session_id] = session
        journal.unload_idle(now - IDLE_SECONDS)
        if days := self._engine.world.settings.journal.retention_days:
            for session_id in removal.expired_sessions(self._connection, now - days * 86_400):
                await self.remove_events(session_id)
        if self._connection.total_changes - self._checkpointed_at >= ROWS_PER_CHECKPOINT:
            self._checkpointed_at = self._connection.total_changes
            if path := file_of(self._connection):
                await asyncio.to_thread(checkpoint, path)

    async def remove_events(self, session_id: str) -> None:
        """A little at a time, with hooks answered in between."""
        while removal.remove_some_events(self._connection, session_id):  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        self._engine.journal.unload(session_id)

    async def _count_tokens(self, session: Session) -> None:
        if not (session.transcript and os.path.isfile(session.transcript)):  # noqa: ASYNC240
            return
        reports = await asyncio.to_thread(
            self._read_new_usage, CLIENTS[session.client], Path(session.transcript)
        )
        with transaction(self._connection):
            self._engine.history.add_usage(session.id, reports)
            self._engine.learning.measure_contexts(session.id)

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
                        if b"token" in line and (report := client.usage_in(parse_object(line))):
                            reports.append(report)
            self._offsets[path] = offset
        while len(self._offsets) > TRANSCRIPTS_FOLLOWED:
            self._offsets.popitem(last=False)
        return reports
