"""What the overview and a session's chart show. Each is read in a thread, so that hooks never wait for it."""

import sqlite3
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.reports import overview
from metaygn_daemon.reports.session_status import OPEN_SECONDS, State, is_over, standing, state_of
from metaygn_daemon.reports.trace import trace
from metaygn_daemon.server.dashboard.metrics import METER
from metaygn_daemon.server.http import ENGINE, HOME, SETTINGS, json_response, query_as, read
from metaygn_daemon.server.session_routes import describe
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Journal

OPEN_SHOWN, CLOSED_SHOWN, EARLIER_SHOWN = 24, 3, 6
CLOSED_SECONDS = 2 * 3600
NEED_A_PERSON = (State.STUCK, State.WAITING, State.UNVERIFIED)
# One that waits, and is not held up, has finished its turn with nothing to prove.
_URGENT_FIRST = (
    State.STUCK,
    State.UNVERIFIED,
    State.WORKING,
    State.WAITING,
    State.VERIFIED,
    State.SILENT,
    State.IDLE,
)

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


@routes.get("/api/dashboard/attention")
async def show_attention(request: web.Request) -> web.Response:
    def query(connection: sqlite3.Connection) -> dict[str, Any]:
        now = time.time()
        return {"needs_you": _needing_a_person(connection, _open_sessions(connection, now), now)}

    return json_response(await read(request, query))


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
    now, journal = time.time(), Journal(connection)
    still_open = _open_sessions(connection, now)
    shown = still_open[: max(OPEN_SHOWN, sum(map(_is_held_up, still_open)))]
    open_ids = {session.id for session in still_open}
    latest = overview.latest_session_ids(connection, len(open_ids) + CLOSED_SHOWN + EARLIER_SHOWN)
    closed = [journal.get(session_id) for session_id in latest if session_id not in open_ids]
    just_closed = [each for each in closed[:CLOSED_SHOWN] if now - (each.last_seen or 0) < CLOSED_SECONDS]
    return {
        "current": [
            describe(session, connection) | {"trace": trace(connection, session, events=200, marks=24)}
            for session in shown + just_closed
        ],
        "more_open": len(still_open) - len(shown),
        "counts": Counter(state_of(each, now) for each in still_open + just_closed if not each.demo),
        "needs_you": _needing_a_person(connection, still_open, now),
        "earlier": [describe(each, connection) for each in closed[len(just_closed) :][:EARLIER_SHOWN]],
    }


def _open_sessions(connection: sqlite3.Connection, now: float) -> list[Session]:
    """The most urgent first, and then by start, so that two busy agents do not keep changing places."""

    def place(session: Session) -> tuple[bool, bool, int, float]:
        rank = _URGENT_FIRST.index(state_of(session, now))
        return session.demo, not _is_held_up(session), rank, -(session.started_at or 0)

    recent = Journal(connection).open_since(now - OPEN_SECONDS)
    return sorted((session for session in recent if not is_over(session, now)), key=place)


def _is_held_up(session: Session) -> bool:
    """It cannot get on with its work, unlike one that has finished its turn."""
    return not session.demo and (bool(session.waits) or session.phase is Phase.STUCK)


def _needing_a_person(
    connection: sqlite3.Connection, sessions: list[Session], now: float
) -> list[dict[str, Any]]:
    return [
        {"id": session.id, "project": session.project, "standing": standing(connection, session, now)}
        for session in sessions
        if not session.demo and state_of(session, now) in NEED_A_PERSON
    ]


def _installed_clients(home: Home, connection: sqlite3.Connection) -> list[str]:
    """For the user, or in a project where an agent has lately worked."""
    from metaygn_daemon.clients.install import installed_clients  # a daemon with no tab open never needs it

    places = (None, *map(Path, overview.latest_projects(connection, OPEN_SHOWN)))
    return next(filter(None, (installed_clients(home, project) for project in places)), [])
