"""A session's review, and what a person does about it: undo, and prove.

The work is done in a child process. It loads grammars and whole files, which the daemon would keep.
"""

import asyncio
import sys
from pathlib import PurePath
from typing import Annotated, Literal

from aiohttp import web
from msgspec import Meta, Struct

from metaygn_daemon.engine.workers import Workers
from metaygn_daemon.model.errors import BadInputError, ConflictError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.server.dashboard import review_work
from metaygn_daemon.server.dashboard.feed import FEED
from metaygn_daemon.server.http import ENGINE, HOME, SETTINGS, body_as, json_response, query_as
from metaygn_daemon.workspace import undo

WORKER = web.AppKey("review_worker", Workers)  # its own, so that no hook ever queues behind a review
PROVING = web.AppKey("proving", dict[str, asyncio.subprocess.Process | None])  # by session

routes = web.RouteTableDef()


class _Session(Struct):
    id: str


class _File(_Session):
    path: str


class _Undo(_Session, forbid_unknown_fields=True):
    to: Literal["prompt", "green", "start"] = "prompt"
    call: Annotated[str, Meta(min_length=1)] | None = None
    path: Annotated[str, Meta(min_length=1, max_length=4096, pattern=r"\A[^\x00]*\Z")] | None = None
    redo: bool = False
    force: bool = False
    agreed: str | None = None  # the digest of the preview; without it, this is one


@routes.get("/api/dashboard/ready")
async def get_ready(request: web.Request) -> web.Response:
    """The page calls this where a review is likely to be opened next."""
    await request.app[WORKER].run(review_work.get_ready)
    return json_response({})


@routes.get("/api/dashboard/review")
async def show_review(request: web.Request) -> web.Response:
    app, wanted = request.app, query_as(request, _Session)
    body = await app[WORKER].run(review_work.review, app[HOME], app[SETTINGS], wanted.id)
    return web.Response(body=body, content_type="application/json")


@routes.get("/api/dashboard/diff")
async def show_diff(request: web.Request) -> web.Response:
    app, wanted = request.app, query_as(request, _File)
    body = await app[WORKER].run(review_work.one_diff, app[HOME], app[SETTINGS], wanted.id, wanted.path)
    return web.Response(body=body, content_type="application/json")


@routes.post("/api/dashboard/undo")
async def take_back(request: web.Request) -> web.Response:
    app, wanted = request.app, await body_as(request, _Undo)
    session = app[ENGINE].journal.get(wanted.id)
    paths = (str(PurePath(session.project, wanted.path)),) if wanted.path else ()
    asked = undo.Request(to=wanted.to, call=wanted.call, redo=wanted.redo, paths=paths, force=wanted.force)
    done = await app[WORKER].run(
        review_work.take_back, app[HOME], app[SETTINGS], session.id, session.project, asked, wanted.agreed
    )
    if wanted.agreed:
        app[FEED].tell(session.id)
    return json_response(done)


@routes.post("/api/dashboard/prove")
async def prove(request: web.Request) -> web.Response:
    """Runs the checks that the session ran. No command is taken from the page."""
    app, wanted = request.app, await body_as(request, _Session)
    session_id, running = app[ENGINE].journal.get(wanted.id).id, app[PROVING]
    if session_id in running:
        raise ConflictError("A proof of this session is already running. Its result will appear here.")
    running[session_id] = None
    command, pipe = (
        ["-P", "-m", "metaygn_daemon", "prove", "--json", "--", session_id],
        asyncio.subprocess.PIPE,
    )
    try:
        process = running[session_id] = await asyncio.create_subprocess_exec(
            sys.executable, *command, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
        proof, messages = await process.communicate()
    finally:
        del running[session_id]
    app[FEED].tell(session_id)
    if not proof:
        last_line = messages.decode(errors="replace").strip().rpartition("\n")[2]
        raise BadInputError(one_line(last_line.removeprefix("metaygn: "), 500) or "The proof was cut short.")
    return json_response({})


async def close(app: web.Application) -> None:
    for process in filter(None, app[PROVING].values()):
        if process.returncode is None:
            process.terminate()
    await app[WORKER].close()
