"""The daemon's health, and a person's say over the guard and over what is kept."""

import os
import time

from aiohttp import web
from msgspec import Struct

from metaygn_daemon import __version__
from metaygn_daemon.engine import forgetting
from metaygn_daemon.server.http import DATABASE, ENGINE, HOME, HOOKS, body_as, json_response
from metaygn_daemon.team.state import State

STARTED_AT = web.AppKey("started_at", float)

routes = web.RouteTableDef()


class AllowOnce(Struct):
    code: str


class Forget(Struct, forbid_unknown_fields=True):
    session_id: str = ""
    project: str = ""

    def __post_init__(self) -> None:
        if bool(self.session_id) == bool(self.project):
            raise ValueError("Give either `session_id` or `project`")


@routes.get("/health")
async def health(_: web.Request) -> web.Response:
    return json_response({"status": "ok", "version": __version__})


@routes.get("/api/status")
async def status(request: web.Request) -> web.Response:
    engine = request.app[ENGINE]
    query = "SELECT count(*), max(last_seen) FROM sessions WHERE NOT demo"
    sessions, last_event_at = request.app[DATABASE].execute(query).fetchone()
    membership = State(request.app[DATABASE]).find_membership()
    return json_response(
        {
            "version": __version__,
            "pid": os.getpid(),
            "port": engine.world.own_port,
            "started_at": request.app[STARTED_AT],
            "sessions": sessions,
            "last_event_at": last_event_at,
            "stage_faults": dict(engine.faults.by_stage),
            "notice": engine.faults.news or None,
            "has_storage": engine.trajectories is not None,
            "storage_fault": engine.recorder.fault or engine.trouble or None,
            "team": membership.summary() if membership else None,
        }
    )


@routes.post("/api/guard/allow-once")
async def allow_once(request: web.Request) -> web.Response:
    code = (await body_as(request, AllowOnce)).code
    return json_response(request.app[ENGINE].history.allow_once(code, time.time()))


@routes.post("/api/forget")
async def forget(request: web.Request) -> web.Response:
    what, app = await body_as(request, Forget), request.app
    await app[HOOKS].memories.file()  # or a note on its way would arrive after the memory has forgotten
    gone = await forgetting.forget(
        app[ENGINE], app[DATABASE], app[HOME], app[HOOKS].snapshots, what.session_id, what.project
    )
    return json_response(gone._asdict())
