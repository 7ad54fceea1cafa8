"""Runs the model API proxy beside the daemon's own routes, on a port of its own."""

import asyncio
import contextlib
import errno
import socket
import sqlite3
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import structlog
from aiohttp import web

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.server.http import DATABASE, ENGINE, SETTINGS, json_response
from metaygn_daemon.store.proxy_turns import ProxyTurns

if TYPE_CHECKING:
    from metaygn_daemon.proxy.relay import Relay

log = structlog.get_logger()

SECONDS_BETWEEN_TRIES = 1
SECONDS_BETWEEN_SWEEPS = 3600


def setup(app: web.Application) -> None:
    server = _ProxyServer(app)
    app.router.add_get("/api/proxy", server.report)
    app.cleanup_ctx.append(server.lifetime)


class _ProxyServer:
    """Whatever keeps the proxy from starting is reported, and leaves the hooks running."""

    def __init__(self, app: web.Application) -> None:
        self._settings = app[SETTINGS].proxy
        self._retention_days = app[SETTINGS].journal.retention_days
        self._turns = ProxyTurns(app[DATABASE])
        self._relay: Relay | None = None
        self._problem: str | None = None

    async def report(self, _: web.Request) -> web.Response:
        settings, relay = self._settings, self._relay
        return json_response(
            {
                "enabled": settings.enabled,
                "listening": settings.enabled and self._problem is None,
                "problem": self._problem,
                "url": settings.url,
                "mode": settings.mode,
                "upstreams": {"anthropic": settings.anthropic_upstream, "openai": settings.openai_upstream},
                "upstream_problem": relay and relay.upstream_problem,
                "faults": dict(relay.faults) if relay else {},
                "totals": {mode: self._turns.totals(mode) for mode in ("prune", "observe")},
            }
        )

    async def lifetime(self, app: web.Application) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            tasks = [asyncio.create_task(self._sweep())]
            relay = self._relay = self._build(app) if self._settings.enabled else None
            if relay and not await self._listen(relay, stack):
                tasks.append(asyncio.create_task(self._keep_trying(relay, stack)))
            yield
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _build(self, app: web.Application) -> "Relay | None":
        from metaygn_daemon.proxy.relay import Relay  # only those who turn it on pay for it

        engine = app[ENGINE]
        try:
            return Relay(engine.world, app[DATABASE], engine.journal.find)
        except MetaygnError as error:
            self._cannot_start(str(error))
            return None

    async def _listen(self, relay: "Relay", stack: contextlib.AsyncExitStack) -> bool:
        port = self._settings.port
        try:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", port)))
        except OSError as error:
            problem = "cannot be opened"
            if error.errno == errno.EADDRINUSE:
                problem = (
                    "is taken by another program, to which an agent that uses the proxy sends its API key"
                )
            self._cannot_start(
                f"port {port} {problem}. Free it, or set `proxy.port` and run `metaygn install --proxy`."
            )
            return False
        await stack.enter_async_context(relay.serving(listener))
        self._problem = None
        return True

    async def _keep_trying(self, relay: "Relay", stack: contextlib.AsyncExitStack) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_TRIES)
            if await self._listen(relay, stack):
                return

    async def _sweep(self) -> None:
        """Also while the proxy is off, so that what it stored does not stay for ever."""
        while True:
            with contextlib.suppress(sqlite3.Error):  # the engine reports a database that cannot be used
                self._turns.expire(time.time(), self._retention_days)
            await asyncio.sleep(SECONDS_BETWEEN_SWEEPS)

    def _cannot_start(self, problem: str) -> None:
        if problem != self._problem:
            log.error("the proxy cannot start", problem=problem)
        self._problem = problem
