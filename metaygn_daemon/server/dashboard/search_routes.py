"""Finding sessions."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from aiohttp import web

from metaygn_daemon.engine.cataloguing import Cataloguer
from metaygn_daemon.reports import search
from metaygn_daemon.server.http import DATABASE, ENGINE, HOME, json_response, query_as, read

CATALOGUER = web.AppKey("cataloguer", Cataloguer)

SECONDS_TO_CATCH_UP = 0.2  # after that, a search answers with what there is, and says so
SECONDS_BETWEEN_ROUNDS = 60

routes = web.RouteTableDef()


@routes.get("/api/dashboard/sessions")
async def find_sessions(request: web.Request) -> web.Response:
    wanted, now = query_as(request, search.Search), time.time()
    unread = await request.app[CATALOGUER].catch_up(SECONDS_TO_CATCH_UP)
    found = await read(request, lambda db: search.search(db, wanted, now) | search.choices(db))
    return json_response(found | {"unread": unread})


async def keep_catalogue(app: web.Application) -> AsyncIterator[None]:
    """So that a search has little left to do."""
    cataloguer = app[CATALOGUER] = Cataloguer(app[DATABASE], app[HOME].database)

    async def keep_up() -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_ROUNDS)
            if app[ENGINE].trajectories and not app[ENGINE].recorder.fault:
                await cataloguer.catch_up(0)

    task = asyncio.create_task(keep_up())
    yield
    task.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await task
    await cataloguer.close()
