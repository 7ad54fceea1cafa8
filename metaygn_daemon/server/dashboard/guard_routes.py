"""The guard's recent stops, and its verdict on a command that nobody will run."""

import asyncio
import os
import time
from pathlib import Path
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from metaygn_daemon.clients.claude_code import SHELL_TOOL
from metaygn_daemon.guard import GuardContext, losses_of
from metaygn_daemon.model.errors import BadInputError, ConflictError
from metaygn_daemon.model.events import Place, ToolCall
from metaygn_daemon.reports import overview
from metaygn_daemon.reports.stops import stops
from metaygn_daemon.server.dashboard.overview_routes import Period
from metaygn_daemon.server.http import ENGINE, body_as, json_response, query_as, read
from metaygn_daemon.store.project_settings import load_project_settings
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.workspace.call_files import with_files_on_disk
from metaygn_daemon.workspace.reach import foresee

routes = web.RouteTableDef()


class _Stops(Period):
    rule: str | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 25
    cursor: Annotated[int, Meta(ge=0, lt=2**62)] = 0


class _Allowance(Struct):
    code: str


class _Trial(Struct):
    command: Annotated[str, Meta(max_length=100_000)]  # it is judged on the hooks' thread
    cwd: Annotated[str, Meta(max_length=1024)] = ""


@routes.get("/api/dashboard/stops")
async def list_stops(request: web.Request) -> web.Response:
    query, rules = query_as(request, _Stops), request.app[ENGINE].world.guard.rules
    found = await read(
        request, lambda db: stops(db, query.since, query.rule, query.limit, query.cursor, time.time())
    )
    for item in found["rules"]:
        item["summary"] = rules[item["rule"]].summary if item["rule"] in rules else ""
    return json_response(found)


@routes.post("/api/dashboard/withdraw")
async def withdraw_allowance(request: web.Request) -> web.Response:
    code = (await body_as(request, _Allowance)).code
    if not request.app[ENGINE].history.withdraw_allowance(code):
        raise ConflictError("There is no allowance left to withdraw. The agent may have used it.")
    return json_response({})


@routes.post("/api/dashboard/check")
async def check_command(request: web.Request) -> web.Response:
    trial, world = await body_as(request, _Trial), request.app[ENGINE].world
    written = trial.cwd.strip().strip("\"'")
    if not written:
        latest = await read(request, lambda db: overview.latest_projects(db, 1))
        written = latest[0] if latest else world.home
    cwd = _folder(written, world.home)
    project = project_root(cwd)
    call, place = ToolCall.shell(trial.command, name=SHELL_TOOL), Place(str(cwd), str(project), world.home)
    call = await asyncio.to_thread(with_files_on_disk, call, place)
    context = GuardContext(
        place=place,
        stakes=await asyncio.to_thread(
            foresee, losses_of(call, place), place.project, world.settings.snapshots
        ),
        guarded_paths=world.guarded_paths,
        own_port=world.own_port,
        own_pid=world.own_pid,
        project_rules=load_project_settings(project),
    )
    circumstances = {
        "enabled": world.settings.guard.enabled,
        "folder": str(cwd),
        "folder_exists": await asyncio.to_thread(os.path.isdir, cwd),
    }
    return json_response(world.guard.judgement(call, context)._asdict() | circumstances)


def _folder(folder: str, home: str) -> Path:
    if folder == "~" or folder.startswith("~/"):
        folder = home + folder[1:]
    if not folder.startswith("/") or "\0" in folder or any(len(n.encode()) > 255 for n in folder.split("/")):
        raise BadInputError("The folder must be a full path, such as ~/code/shop.")
    return Path(os.path.normpath(folder))
