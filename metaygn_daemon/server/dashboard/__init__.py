"""The dashboard's pages, its live feed and the metrics.

The routes under /api/dashboard/ serve the page and commands of this same version, and may change with it.
"""

from aiohttp import web

from metaygn_daemon.engine.worker import Setup
from metaygn_daemon.engine.workers import Workers
from metaygn_daemon.server.auth import Cookies, LaunchCodes
from metaygn_daemon.server.dashboard import (
    guard_routes,
    lesson_routes,
    overview_routes,
    pages,
    record_routes,
    review_routes,
    search_routes,
    status_line,
)
from metaygn_daemon.server.dashboard.feed import FEED, Feed
from metaygn_daemon.server.dashboard.metrics import METER, Meter, show_metrics
from metaygn_daemon.server.http import ENGINE, HOME, HOOKS


def setup(app: web.Application, worker_setup: Setup) -> None:
    app[pages.CODES] = LaunchCodes()
    app[pages.COOKIES] = Cookies(app[HOME], app[ENGINE].world.own_port or 0)
    app[FEED], app[METER] = Feed(), Meter()
    app[HOOKS].listeners.extend((app[METER].hear, app[FEED].hear))
    app.on_shutdown.append(app[FEED].close)
    app[review_routes.WORKER], app[review_routes.PROVING] = Workers(worker_setup, most=1), {}
    app.on_shutdown.append(review_routes.close)
    app.cleanup_ctx.append(search_routes.keep_catalogue)
    for module in (
        pages,
        overview_routes,
        search_routes,
        review_routes,
        guard_routes,
        lesson_routes,
        record_routes,
        status_line,
    ):
        app.add_routes(module.routes)
    app.router.add_get("/api/dashboard/feed", app[FEED].stream, allow_head=False)
    app.router.add_get("/metrics", show_metrics)
