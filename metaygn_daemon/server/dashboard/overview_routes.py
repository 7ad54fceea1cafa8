"""What the overview and a session's chart show. Each is read in a thread, so that hooks never wait for it."""

import sqlite3
import time
from pathlib import Path
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.reports import overview
from metaygn_daemon.reports.trace import trace
from metaygn_daemon.server.dashboard.metrics import METER
from metaygn_daemon.server.http import ENGINE, HOME, SETTINGS, json_response, query_as, read
from metaygn_daemon.server.session_routes import describe
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Journal

SESSIONS_LOOKED_AT = 200
OPEN_SHOWN, CLOSED_SHOWN, EARLIER_SHOWN = 24, 3, 6
OPEN_SECONDS = 16 * 3600  # long enough to span a night
CLOSED_SECONDS = 2 * 3600

routes = web.RouteTableDef()


class Period(Struct):
    days: Annotated[int, Meta(ge=1, le=366)] = 1

    @property
    def since(self) -> float:
        return time.time() - self.days * 86400


@routes.get("/api/dashboard/overview")
async def show_overview(request: web.Request) -> web.Response:
    engine = request.app[ENGINE]
    health = {
        "stage_faults": dict(engine.faults.by_stage),
        "storage_fault": engine.recorder.fault,
        "storage_trouble": engine.trouble,
        "guard_enabled": request.app[SETTINGS].guard.enabled,
        "latency": request.app[METER].latency(),
    }
    return json_response(await read(request, _sessions) | health)


@routes.get("/api/dashboard/clients")
async def list_clients(request: web.Request) -> web.Response:
    home = request.app[HOME]
    return json_response({"installed": await read(request, lambda db: _installed_clients(home, db))})


@routes.get("/api/dashboard/tally")
async def show_tally(request: web.Request) -> web.Response:
    since = query_as(request, Period).since
    return json_response(await read(request, lambda connection: overview.tally(connection, since)))


@routes.get("/api/dashboard/session")
async def show_session(request: web.Request) -> web.Response:
    def query(connection: sqlite3.Connection) -> dict[str, Any]:
        session = Journal(connection).get(request.query.get("id", ""))
        return describe(session, connection) | {"trace": trace(connection, session, events=2000, marks=160)}

    return json_response(await read(request, query))


def _sessions(connection: sqlite3.Connection) -> dict[str, Any]:
    """Closed sessions have a few places of their own, so a batch of short runs cannot hide an open one."""
    now = time.time()
    still_open: list[Session] = []
    just_closed: list[Session] = []
    earlier: list[Session] = []
    for session in map(Journal(connection).get, overview.latest_session_ids(connection, SESSIONS_LOOKED_AT)):
        age = now - (session.last_seen or 0)
        if session.phase is not Phase.ENDED and age < OPEN_SECONDS:
            still_open.append(session)
        elif age < CLOSED_SECONDS and len(just_closed) < CLOSED_SHOWN:
            just_closed.append(session)
        elif len(earlier) < EARLIER_SHOWN:
            earlier.append(session)
        elif age >= OPEN_SECONDS:
            break
    return {
        "current": [
            describe(session, connection) | {"trace": trace(connection, session, events=200, marks=24)}
            for session in still_open[:OPEN_SHOWN] + just_closed
        ],
        "more_open": len(still_open) > OPEN_SHOWN,
        "earlier": [describe(session, connection) for session in earlier],
    }


def _installed_clients(home: Home, connection: sqlite3.Connection) -> list[str]:
    """For the user, or in a project where an agent has lately worked."""
    from metaygn_daemon.clients.install import installed_clients  # a daemon with no tab open never needs it

    places = (None, *map(Path, overview.latest_projects(connection, OPEN_SHOWN)))
    return next(filter(None, (installed_clients(home, project) for project in places)), [])
