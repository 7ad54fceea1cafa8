"""What the page needs to know of signed records, beyond /api/trajectories."""

from aiohttp import web

from metaygn_daemon.reports.trajectories import checked_record
from metaygn_daemon.server.http import HOME, SETTINGS, json_response, query_as, read
from metaygn_daemon.server.trajectory_routes import Download, in_thread
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.store.trajectory_export import Export

routes = web.RouteTableDef()


@routes.get("/api/dashboard/record")
async def show_record(request: web.Request) -> web.Response:
    record_id = request.query.get("id", "")
    return json_response(await read(request, lambda db: checked_record(db, record_id)))


@routes.get("/api/dashboard/download")
async def preview_download(request: web.Request) -> web.Response:
    """Whether an export would hold anything. It stops at the first thing that it finds."""
    query = query_as(request, Download)

    def look() -> dict[str, object]:
        with open_trajectories(request.app[HOME], request.app[SETTINGS].trajectories) as log:
            export = Export(log, query.format, query.filter, demo=query.demo)
            has_any = any(export.records or export.rows for _ in export)
        return {"empty": not has_any, "records": export.records}

    return json_response(await in_thread(look))
