"""The dashboard's pages, its live feed and the metrics.

The routes under /api/dashboard/ serve the page and commands of this same version, and may change with it.
"""

from aiohttp import web

from metaygn_daemon.server.auth import Cookies, LaunchCodes
from metaygn_daemon.server.dashboard import guard_routes, overview_routes, pages, status_line
from metaygn_daemon.server.dashboard.feed import FEED, Feed
from metaygn_daemon.server.dashboard.metrics import METER, Meter, show_metrics
from metaygn_daemon.server.http import ENGINE, HOME, HOOKS


def setup(app: web.Application) -> None:
    app[pages.CODES] = LaunchCodes()
    app[pages.COOKIES] = Cookies(app[HOME], app[ENGINE].world.own_port or 0)
    app[FEED], app[METER] = Feed(), Meter(app)
    app[HOOKS].listeners.extend((app[METER].hear, app[FEED].hear))
    app.on_shutdown.append(app[FEED].close)
    for module in (pages, overview_routes, guard_routes, status_line):
        app.add_routes(module.routes)
    app.router.add_get("/api/dashboard/feed", app[FEED].stream, allow_head=False)
    app.router.add_get("/metrics", show_metrics)
