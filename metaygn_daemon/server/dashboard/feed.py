"""Server-sent events that say which sessions have changed. A tab then asks for what it shows.

Nothing is queued. Each tab has a small set of ids, so one that stops reading costs no more as time passes.
"""

import asyncio
import contextlib
from dataclasses import dataclass, field

import msgspec
from aiohttp import web

from metaygn_daemon import __version__
from metaygn_daemon.engine.engine import Answer
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session

MOST_TABS = 32
MOST_IDS = 64  # past this, a tab is told that anything may have changed
SECONDS_BETWEEN_MESSAGES = 0.5
HEARTBEAT_SECONDS = 15  # writing is the only way to notice that a tab has gone


@dataclass(eq=False)
class _Tab:
    transport: asyncio.Transport
    changed: set[str] = field(default_factory=set)
    wake: asyncio.Event = field(default_factory=asyncio.Event)

    def close(self) -> None:
        self.transport.abort()  # which also ends a write that waits for a stalled reader
        self.wake.set()


class Feed:
    def __init__(self) -> None:
        self._tabs: list[_Tab] = []

    def __len__(self) -> int:
        return sum(not tab.transport.is_closing() for tab in self._tabs)

    def hear(self, session: Session, _event: Event, _answer: Answer, _seconds: float) -> None:
        self.tell(session.id)

    def tell(self, session_id: str) -> None:
        for tab in self._tabs:
            if len(tab.changed) < MOST_IDS:
                tab.changed.add(session_id)
                tab.wake.set()

    async def stream(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"}
        )
        if request.transport is None:
            return response
        self._tabs.append(tab := _Tab(request.transport))
        if len(self._tabs) > MOST_TABS:
            self._tabs.pop(0).close()
        try:
            with contextlib.suppress(ConnectionError):
                await response.prepare(request)
                await response.write(_message("hello", {"version": __version__}))
                while not tab.transport.is_closing():
                    await _send_news(tab, response)
        finally:
            self._tabs = [other for other in self._tabs if other is not tab]
        return response

    async def close(self, _: web.Application) -> None:
        for tab in self._tabs:
            tab.close()


FEED = web.AppKey("feed", Feed)


async def _send_news(tab: _Tab, response: web.StreamResponse) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(HEARTBEAT_SECONDS):
            await tab.wake.wait()
    tab.wake.clear()
    changed, tab.changed = tab.changed, set()
    sessions = sorted(changed) if len(changed) < MOST_IDS else None
    await response.write(_message("change", {"sessions": sessions}) if changed else b":\n\n")
    await asyncio.sleep(SECONDS_BETWEEN_MESSAGES)


def _message(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(data))
