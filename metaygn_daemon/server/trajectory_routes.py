"""/api/trajectories. Long work is done in a thread, on its own connection, so that hooks never wait."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Annotated, TypeVar

from aiohttp import web
from msgspec import Meta, Struct, structs

from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.reports.trajectories import list_records, record_line
from metaygn_daemon.server.http import DATABASE, HOME, SETTINGS, json_response, query_as
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.trajectories import TrajectoryLog, open_trajectories
from metaygn_daemon.store.trajectory_export import Export, Filter, Format, verify_log
from metaygn_daemon.store.trajectory_files import TrajectoryFiles
from metaygn_daemon.trajectories.entries import Json
from metaygn_daemon.trajectories.verifier import Problem, Report

routes = web.RouteTableDef()

_CHUNK_BYTES = 64 << 10
_SECONDS_TO_WRITE_FILES = 0.3
# Each thread keeps the memory that it has used. With two, a long verification does not hold up a list.
_WORKERS = ThreadPoolExecutor(2, "trajectories")

T = TypeVar("T")


class _Which(Struct, kw_only=True):
    project: str | None = None
    since: str | None = None
    until: str | None = None
    outcome: Ending | None = None
    session_id: str | None = None

    @property
    def filter(self) -> Filter:
        outcome = (self.outcome,) if self.outcome else ()
        return Filter(
            project=self.project,
            since=self.since,
            until=self.until,
            outcome=outcome,
            session_id=self.session_id,
        )


class _Page(_Which):
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    cursor: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class Download(_Which):
    format: Format = "rl2f"
    demo: bool = False
    max_chars: Annotated[int, Meta(ge=1)] | None = None
    tool_calls: bool = False


class _Check(Struct):
    demo: bool = False


async def in_thread(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_WORKERS, work)


@routes.get("/api/trajectories")
async def list_trajectories(request: web.Request) -> web.Response:
    query, home = query_as(request, _Page), request.app[HOME]

    def page() -> Json:
        with closing(open_database(home.database)) as connection:
            log = TrajectoryLog(connection, home, request.app[SETTINGS].trajectories)
            condition, values = query.filter.as_recorded(log).sql()
            records, cursor = list_records(connection, condition, values, query.limit, query.cursor)
            return {"trajectories": records, "next": cursor, "waiting": log.waiting()}

    return json_response(await in_thread(page))


@routes.get("/api/trajectories/verify")
async def verify_trajectories(request: web.Request) -> web.Response:
    query = query_as(request, _Check)

    def check() -> Report:
        with open_trajectories(request.app[HOME], request.app[SETTINGS].trajectories) as log:
            report = verify_log(log, demo=query.demo)
            problem = _problem_in_folder(log) if report.ok and not query.demo else None
        return structs.replace(report, ok=False, problem=problem) if problem else report

    return json_response(await in_thread(check))


def _problem_in_folder(log: TrajectoryLog) -> Problem | None:
    """The files follow the database by a moment, so a difference counts only if it lasts."""
    files = TrajectoryFiles(log.log(demo=False), log.folder, patience=0)
    if files.first_difference() is None:
        return None
    time.sleep(_SECONDS_TO_WRITE_FILES)
    return files.first_difference()


@routes.get("/api/trajectories/export", allow_head=False)
async def export_trajectories(request: web.Request) -> web.StreamResponse:
    query = query_as(request, Download)

    def chunks() -> Iterator[bytes]:
        with open_trajectories(request.app[HOME], request.app[SETTINGS].trajectories) as log:
            chunk = b""
            export = Export(
                log,
                query.format,
                query.filter,
                demo=query.demo,
                max_chars=query.max_chars,
                tool_calls=query.tool_calls,
            )
            for line in export:
                chunk += line
                if len(chunk) >= _CHUNK_BYTES:
                    yield chunk
                    chunk = b""
            yield chunk

    stream = chunks()  # it closes its connection when it is dropped, in whichever thread has it last
    chunk = await in_thread(lambda: next(stream, b""))  # a bad query fails here, before any header is sent
    response = web.StreamResponse(
        headers={
            "Content-Type": "application/x-ndjson",
            "Content-Disposition": f'attachment; filename="metaygn-{query.format}.jsonl"',
        }
    )
    await response.prepare(request)
    try:
        while chunk:
            await response.write(chunk)
            chunk = await in_thread(lambda: next(stream, b""))
    except ConnectionError:
        pass  # the download was cancelled
    except Exception:
        if request.transport:  # too late for a status, and half a file must not pass for a whole one
            request.transport.abort()
        raise
    return response


@routes.get("/api/trajectories/{id}")
async def show_trajectory(request: web.Request) -> web.Response:
    line = record_line(request.app[DATABASE], request.match_info["id"])
    return web.Response(body=line, content_type="application/json")
