"""What every route needs: the daemon's parts, and JSON in and out."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import structlog
from aiohttp import web

from metaygn_daemon.engine.background import Background
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.live import Hooks
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.payloads import parse_json
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.reports.overview import snapshot
from metaygn_daemon.store.home import Home

log = structlog.get_logger()

HOME = web.AppKey("home", Home)
SETTINGS = web.AppKey("settings", Settings)
DATABASE = web.AppKey("database", sqlite3.Connection)  # for the event loop's thread only
ENGINE = web.AppKey("engine", Engine)
HOOKS = web.AppKey("hooks", Hooks)
BACKGROUND = web.AppKey("background", Background)

BODY_SECONDS = 30
MOST_BODY_BYTES = 16 << 20

T = TypeVar("T")


def json_response(data: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(data), status=status, content_type="application/json")


def error_response(status: int, code: str, message: str) -> web.Response:
    return json_response({"error": {"code": code, "message": message}}, status)


def failure_response(error: Exception, route: object) -> web.Response:
    match error:
        case MetaygnError():
            return error_response(error.http_status, error.code, str(error))
        case web.HTTPError():
            return error_response(error.status, error.reason.lower().replace(" ", "_"), f"{error.reason}.")
        case sqlite3.OperationalError():
            return error_response(503, "storage_failed", f"The database cannot be used: {error}.")
    log.error("a request failed", route=route, exc_info=error)
    return error_response(500, "internal_error", "MetaYGN has a bug. Its log has the details.")


async def read_body(request: web.Request) -> bytes:
    if request.content.is_eof():  # it has all arrived, as is usual, so spare the timer
        return request.content.read_nowait()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.read()
    except TimeoutError:
        raise web.HTTPRequestTimeout from None
    except (ConnectionError, web.RequestPayloadError):
        raise BadInputError("The body was cut off or malformed.") from None


async def body_as(request: web.Request, shape: type[T]) -> T:
    return _convert(parse_json(await read_body(request)), shape, strict=True)


def query_as(request: web.Request, shape: type[T]) -> T:
    return _convert(dict(request.query), shape, strict=False)


async def read(request: web.Request, query: Callable[[sqlite3.Connection], T]) -> T:
    """Run a query in a thread, on a connection of its own, so that hooks never wait for it."""

    def run() -> T:
        with snapshot(request.app[HOME].database) as connection:
            return query(connection)

    return await asyncio.to_thread(run)


def _convert(data: Any, shape: type[T], *, strict: bool) -> T:
    try:
        return msgspec.convert(data, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise BadInputError(f"{error}.") from None
