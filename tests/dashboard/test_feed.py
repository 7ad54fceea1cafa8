"""A tab that stops reading. What it costs in time and memory is measured by benchmarks/dashboard.py."""

import asyncio
import socket
import tracemalloc
from contextlib import ExitStack

from aiohttp import web
from aiohttp.test_utils import TestServer

from metaygn_daemon.model.session import Session
from metaygn_daemon.server.dashboard import feed
from tests.agent import Agent
from tests.dashboard.browser import subscribe


def read_until(tab, text):
    """False if the daemon hung up first."""
    with tab.makefile("rb") as lines:
        return any(text in line for line in lines)


def test_news_for_a_stalled_tab_does_not_pile_up_and_it_is_told_to_reload(monkeypatch):
    monkeypatch.setattr(feed, "SECONDS_BETWEEN_MESSAGES", 0)
    news = feed.Feed()

    async def stream(request):
        request.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1024)
        return await news.stream(request)

    async def announce(numbers):
        for number in numbers:
            news.hear(Session(id=f"{number:0200}", client="codex", project=""), None, None, 0)
            await asyncio.sleep(0)

    async def scenario():
        app = web.Application()
        app.router.add_get("/api/dashboard/feed", stream)
        app.on_shutdown.append(news.close)
        async with TestServer(app) as server:
            with subscribe(server.port) as tab:
                await announce(range(5000))  # enough to fill every buffer on the way
                assert len(news) == 1
                tracemalloc.start()
                await announce(range(5000, 15_000))  # two megabytes of ids
                grown, _ = tracemalloc.get_traced_memory()
                tracemalloc.stop()
                assert grown < 50_000
                assert await asyncio.to_thread(read_until, tab, b'{"sessions":null}')

    asyncio.run(scenario())


def test_stalled_tabs_hold_up_neither_hooks_nor_another_tab_nor_the_exit(daemon):
    with ExitStack() as stack:
        tabs = []
        for _ in range(feed.MOST_TABS + 1):
            tabs.append(stack.enter_context(subscribe(daemon.port, daemon.home.token())))
            assert read_until(tabs[-1], b"version")
        assert not read_until(tabs[0], b"change")  # the oldest made room
        assert Agent(daemon.hook, "heard").propose("git reset --hard")
        assert read_until(tabs[-1], b'{"sessions":["heard"]}')
        assert daemon.stop() == 0
