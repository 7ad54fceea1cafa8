"""The page, its files, and the link that signs a browser in."""

import time
from pathlib import Path

from aiohttp import web

from metaygn_daemon.server.auth import LAUNCH_PATH, Cookies, LaunchCodes, locked_page
from metaygn_daemon.server.http import ENGINE, json_response

CODES = web.AppKey("launch_codes", LaunchCodes)
COOKIES = web.AppKey("cookies", Cookies)

_FOLDER = Path(__file__).parent
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    # With no trusted types allowed, the browser itself refuses to turn any string into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

routes = web.RouteTableDef()


@routes.get("/")
async def show_page(_: web.Request) -> web.Response:
    return _page(write_key="")


@routes.get(r"/static/{name:(?:[a-z]+/)?[a-z-]+}.{suffix:css|js|svg}")
async def send_file(request: web.Request) -> web.Response:
    name, suffix = request.match_info["name"], request.match_info["suffix"]
    try:
        return _response(_read(f"static/{name}.{suffix}"), _TYPES[suffix])
    except OSError:
        raise web.HTTPNotFound from None


@routes.post("/api/dashboard/link")
async def make_link(request: web.Request) -> web.Response:
    port, code = request.app[ENGINE].world.own_port, request.app[CODES].issue(time.time())
    return json_response({"url": f"http://127.0.0.1:{port}{LAUNCH_PATH}?code={code}"})


@routes.get(LAUNCH_PATH, allow_head=False)
async def launch(request: web.Request) -> web.Response:
    """No redirect: after a click on another site, the browser would hold the strict cookie back from it."""
    cookies, now = request.app[COOKIES], time.time()
    if request.app[CODES].redeem(request.query.get("code", ""), now):
        cookies.grant(response := _page(cookies.write_key), now)
        return response
    if cookies.admit(request, now):
        return _page(write_key="")
    return locked_page("This link has expired.")


def _page(write_key: str) -> web.Response:
    return _response(_read("index.html").replace("{write_key}", write_key), "text/html")


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _response(text: str, content_type: str) -> web.Response:
    return web.Response(text=text, content_type=content_type, headers=_HEADERS)
