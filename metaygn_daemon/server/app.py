"""Putting the routes together behind one middleware, so that none can forget authentication or limits."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from metaygn_daemon.engine.background import Background
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.server import (
    control_routes,
    dashboard,
    hook_routes,
    learning_routes,
    memory_routes,
    proxy_server,
    session_routes,
    trajectory_routes,
)
from metaygn_daemon.server.auth import GATE, Gate
from metaygn_daemon.server.http import DATABASE, ENGINE, HOME, SETTINGS, error_response, failure_response
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.recovery import Storage
from metaygn_daemon.store.trajectories import TrajectoryLog

MOST_BODY_BYTES = 16 << 20


def build_app(home: Home, settings: Settings, storage: Storage, port: int) -> web.Application:
    connection, gate = storage.connection, Gate(home, port)
    app = web.Application(middlewares=[_front_door(gate)], client_max_size=MOST_BODY_BYTES)
    app[GATE] = gate
    trajectories = TrajectoryLog(connection, home, settings.trajectories) if storage.durable else None
    engine = Engine(build_world(home, settings, connection, port), connection, trajectories)
    engine.trouble = storage.trouble
    app[HOME], app[SETTINGS], app[DATABASE], app[ENGINE] = home, settings, connection, engine
    app[hook_routes.BACKGROUND], app[hook_routes.LISTENERS] = Background(engine, connection), []
    app[control_routes.STARTED_AT] = time.time()
    for module in (hook_routes, control_routes, session_routes, trajectory_routes, learning_routes):
        app.add_routes(module.routes)
    memory_routes.setup(app)
    proxy_server.setup(app)
    dashboard.setup(app)
    app.cleanup_ctx.append(_do_chores)
    return app


def _front_door(gate: Gate) -> Middleware:
    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        if (refusal := gate.refusal(request)) is not None:
            return refusal
        try:
            if (request.content_length or 0) > MOST_BODY_BYTES:
                raise web.HTTPRequestEntityTooLarge(MOST_BODY_BYTES, request.content_length or 0)
            return await handler(request)
        except web.HTTPRequestEntityTooLarge:
            return error_response(
                413, "too_large", f"The body is over the limit of {MOST_BODY_BYTES >> 20} MiB."
            )
        except Exception as error:
            return failure_response(error, request.match_info.route.resource)

    return middleware


async def _do_chores(app: web.Application) -> AsyncIterator[None]:
    chores = app[hook_routes.BACKGROUND]
    task = asyncio.create_task(chores.run())
    yield
    task.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await task
    with contextlib.suppress(OSError, sqlite3.Error, MetaygnError):  # the next start signs what is left
        await chores.settle()
