"""The lessons of every project."""

from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from metaygn_daemon.server.http import DATABASE, json_response, query_as, read
from metaygn_daemon.store.lessons import Lessons

routes = web.RouteTableDef()


class _Page(Struct):
    limit: Annotated[int, Meta(ge=1, le=200)] = 25
    cursor: Annotated[int, Meta(ge=0, lt=2**62)] = 0


@routes.get("/api/dashboard/lessons")
async def list_lessons(request: web.Request) -> web.Response:
    page = query_as(request, _Page)
    found = await read(
        request, lambda db: Lessons(db).of_project(None, limit=page.limit + 1, skip=page.cursor)
    )
    following = page.cursor + page.limit if len(found) > page.limit else None
    return json_response({"lessons": found[: page.limit], "next": following})


@routes.delete("/api/dashboard/lessons/{id}")
async def delete_lesson(request: web.Request) -> web.Response:
    Lessons(request.app[DATABASE], reads_files=False).delete(request.match_info["id"])
    return json_response({})
