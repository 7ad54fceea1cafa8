"""Putting the routes together behind one middleware, so that none can forget authentication or limits."""

import asyncio
import contextlib
import os
import sqlite3
import time
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from metaygn_daemon.engine.background import Background
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.live import Hooks
from metaygn_daemon.engine.memories import Memories
from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.engine.worker import Setup
from metaygn_daemon.engine.workers import Workers
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.memory.supervisor import Supervisor
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.server import (
    control_routes,
    dashboard,
    home_watch,
    hook_routes,
    learning_routes,
    memory_routes,
    proxy_server,
    session_routes,
    trajectory_routes,
)
from metaygn_daemon.server.auth import GATE, Gate
from metaygn_daemon.server.http import (
    BACKGROUND,
    DATABASE,
    ENGINE,
    HOME,
    HOOKS,
    MOST_BODY_BYTES,
    SETTINGS,
    error_response,
    failure_response,
)
from metaygn_daemon.store.database import set_lock_patience
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.recovery import Storage
from metaygn_daemon.store.trajectories import TrajectoryLog

LOCK_SECONDS = 0.1  # every session waits while the daemon does, and our own commands write in less
LAST_LOCK_SECONDS = 2


def build_app(home: Home, settings: Settings, storage: Storage, port: int) -> web.Application:
    connection, gate = storage.connection, Gate(home, port)
    set_lock_patience(connection, LOCK_SECONDS)
    trajectories, database = None, None
    if storage.durable:
        trajectories, database = TrajectoryLog(connection, home, settings.trajectories), home.database
    world = build_world(home, settings, connection, port, os.getpid())
    engine = Engine(world, connection, trajectories, storage.trouble)
    worker_setup = Setup(home, settings, database, port, os.getpid())
    memory_worker = Supervisor(home, settings.memory)
    memories = Memories(engine, connection, home, lambda: memory_worker.ask("tidy", {}, b""))
    hooks = Hooks(engine, Workers(worker_setup), Snapshots(home, settings.snapshots), memories)
    background = Background(engine, hooks, connection)
    hooks.listeners.append(background.hear)
    app = web.Application(middlewares=[_front_door(gate)], client_max_size=MOST_BODY_BYTES)
    app[GATE], app[HOME], app[SETTINGS], app[DATABASE] = gate, home, settings, connection
    app[ENGINE], app[HOOKS], app[BACKGROUND] = engine, hooks, background
    app[control_routes.STARTED_AT] = time.time()
    for module in (hook_routes, control_routes, session_routes, trajectory_routes, learning_routes):
        app.add_routes(module.routes)
    memory_routes.setup(app, memory_worker)
    proxy_server.setup(app)
    dashboard.setup(app, worker_setup)
    app.cleanup_ctx.append(_work_in_background)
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


async def _work_in_background(app: web.Application) -> AsyncIterator[None]:
    task = asyncio.create_task(app[BACKGROUND].run())

    def stop_saving(why: str) -> None:
        """Or the daemon would make anew the files that somebody has just deleted."""
        task.cancel()
        app[HOOKS].snapshots.turn_off()
        app[ENGINE].stop_saving(why)

    watch = home_watch.start(app[HOME], stop_saving)
    yield
    watch.cancel()
    task.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await task
    with contextlib.suppress(OSError, sqlite3.Error, MetaygnError):  # the next start signs what is left
        set_lock_patience(app[DATABASE], LAST_LOCK_SECONDS)
        await app[BACKGROUND].settle()
    await app[HOOKS].close()
