"""/api/memory. Each request passes unread to the worker, which holds everything slow or large."""

from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler

from metaygn_daemon.memory.supervisor import Supervisor
from metaygn_daemon.server.http import HOOKS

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


def setup(app: web.Application, worker: Supervisor) -> None:
    app[_WORKER] = worker
    app.cleanup_ctx.append(_supervise)
    for method, path, operation in _ROUTES:
        app.router.add_route(method, "/api/memory" + path, _forward(operation))


async def _supervise(app: web.Application) -> AsyncIterator[None]:
    yield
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
