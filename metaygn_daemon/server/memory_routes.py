"""/api/memory and /api/team. Each request passes unread to the worker, which holds all that is slow."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler

from metaygn_daemon.engine.team_sync import keep_in_sync
from metaygn_daemon.memory.supervisor import Supervisor
from metaygn_daemon.server.http import DATABASE, HOOKS, SETTINGS

_WORKER = web.AppKey("memory_worker", Supervisor)
_ENTRY = "/{reference:[0-9@%][^/]*}"  # an id, or an address such as @SESSION:3

# The last column names a method of memory.operations.Operations.
_ROUTES = (
    ("GET", "", "entries"),
    ("POST", "", "add"),
    ("POST", "/batch", "add_batch"),
    ("GET", "/export", "export"),
    ("POST", "/forget", "forget"),
    ("GET", "/grep", "grep"),
    ("POST", "/reindex", "reindex"),
    ("GET", "/retention", "preview_retention"),
    ("POST", "/retention", "run_retention"),
    ("GET", "/search", "search"),
    ("GET", "/sessions", "sessions"),
    ("GET", "/sources", "sources"),
    ("GET", "/stats", "stats"),
    ("GET", "/suggestions", "suggestions"),
    ("POST", "/suggestions/{id}", "decide"),
    ("POST", "/tickets", "set_ticket"),
    ("GET", _ENTRY, "read"),
    ("PATCH", _ENTRY, "edit"),
    ("DELETE", _ENTRY, "delete"),
    ("POST", _ENTRY + "/restore", "restore"),
)
# And here, of team.operations.TeamOperations.
_TEAM_ROUTES = (("/search", "search_team"), ("/notes/{id}", "read_team_note"))


def setup(app: web.Application, worker: Supervisor) -> None:
    app[_WORKER] = worker
    app.cleanup_ctx.append(_supervise)
    for method, path, operation in _ROUTES:
        app.router.add_route(method, "/api/memory" + path, _forward(operation))
    for path, operation in _TEAM_ROUTES:
        app.router.add_route("GET", "/api/team" + path, _forward(operation))


async def _supervise(app: web.Application) -> AsyncIterator[None]:
    syncing = asyncio.create_task(keep_in_sync(app[DATABASE], app[_WORKER], app[SETTINGS]))
    yield
    syncing.cancel()
    await app[_WORKER].close()


def _forward(operation: str) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        parameters = {
            name: value.encode(errors="replace").decode()
            for name, value in (*request.query.items(), *request.match_info.items())
        }
        await request.config_dict[HOOKS].memories.file()  # so that a task which has just ended is there
        reply = await request.config_dict[_WORKER].ask(operation, parameters, await request.read())
        return web.Response(body=reply.body, status=reply.status, content_type="application/json")

    return handle
