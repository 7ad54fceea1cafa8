"""Keep the catalogue of sessions up to date, a little at a time, while hooks go on being answered."""

import asyncio
import sqlite3
import time
from collections import deque
from contextlib import closing
from pathlib import Path

import structlog

from metaygn_daemon.store import catalogue
from metaygn_daemon.store.database import open_reader

log = structlog.get_logger()

BYTES_PER_WRITE = 50_000  # hooks wait for a write
SECONDS_PER_READ = 0.05


class Cataloguer:
    def __init__(self, connection: sqlite3.Connection, database: Path) -> None:
        self._connection, self._database = connection, database
        self._due: deque[str] = deque()
        self._work: asyncio.Task[None] | None = None

    async def catch_up(self, seconds: float) -> int:
        """Returns how many sessions are still to do after that long. The work goes on."""
        if self._work is None or self._work.done():
            self._work = asyncio.create_task(self._run())
        await asyncio.wait([self._work], timeout=seconds)
        return len(self._due)

    async def close(self) -> None:
        if self._work:
            self._work.cancel()
            await asyncio.wait([self._work])

    async def _run(self) -> None:
        try:
            self._due = deque(await asyncio.to_thread(self._outdated))
            while self._due:
                catalogue.save_cards(self._connection, await asyncio.to_thread(self._next_cards))
        except sqlite3.Error as error:
            log.warning("sessions could not be catalogued", error=str(error))

    def _outdated(self) -> list[str]:
        with closing(open_reader(self._database)) as reader:
            return catalogue.outdated(reader)

    def _next_cards(self) -> list[catalogue.Card]:
        cards, size, deadline = [], 0, time.monotonic() + SECONDS_PER_READ
        with closing(open_reader(self._database)) as reader:
            reader.execute("BEGIN")
            while self._due and size < BYTES_PER_WRITE and time.monotonic() < deadline:
                card = catalogue.make_card(reader, self._due.popleft())
                if card:
                    cards.append(card)
                    size += len(card.folded)
        return cards
