"""The route that agents' hooks post to."""

from aiohttp import web

from metaygn_daemon.clients import CLIENTS
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.server.http import HOOKS, json_response, read_body

routes = web.RouteTableDef()


@routes.post("/hooks/{client}")
async def answer_hook(request: web.Request) -> web.Response:
    client = CLIENTS.get(request.match_info["client"])
    if client is None:
        raise NotFoundError(f"Unknown client. The hook routes are /hooks/{', /hooks/'.join(CLIENTS)}.")
    body = await read_body(request)
    return json_response(await request.app[HOOKS].answer(client, body, demo=request.query_string == "demo"))
