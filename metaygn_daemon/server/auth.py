"""Who may call what. A web page that the user visits can reach loopback, so being local proves nothing.

Browsers send a cookie to every port of its host, a project's development server among them. So the cookie
alone only reads. A write also needs a key that the page keeps in storage, which is private to one port.
"""

import base64
import hashlib
import hmac
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from aiohttp import web

from metaygn_daemon.server.http import error_response
from metaygn_daemon.store.home import Home

LAUNCH_PATH = "/launch"
WRITE_KEY_HEADER = "X-MetaYGN-Key"
CODE_SECONDS = 10 * 60
COOKIE_SECONDS = 30 * 24 * 3600
MOST_CODES = 64
_LOCKED_PAGE = Path(__file__).with_name("dashboard") / "locked.html"


class LaunchCodes:
    """Each opens the dashboard once, so a link in a terminal's scrollback is of no use to anyone."""

    def __init__(self) -> None:
        self._expiries: OrderedDict[str, float] = OrderedDict()

    def issue(self, now: float) -> str:
        code = secrets.token_hex(16)
        self._expiries[code] = now + CODE_SECONDS
        if len(self._expiries) > MOST_CODES:
            self._expiries.popitem(last=False)
        return code

    def redeem(self, code: str, now: float) -> bool:
        return now < self._expiries.pop(code, 0)


class Cookies:
    """Signed with the token and stored nowhere, so they outlive a restart and end with the token."""

    def __init__(self, home: Home, port: int) -> None:
        self._name, self._secret = f"metaygn_{port}", _read(home.token)

    def grant(self, response: web.Response, now: float) -> None:
        expiry = str(int(now + COOKIE_SECONDS))
        value = f"{expiry}.{self._sign(f'cookie {expiry}')}"
        response.set_cookie(self._name, value, max_age=COOKIE_SECONDS, httponly=True, samesite="Strict")

    def admit(self, request: web.Request, now: float) -> bool:
        expiry, _, signature = request.cookies.get(self._name, "").partition(".")
        return _same(signature, self._sign(f"cookie {expiry}")) and now < int(expiry)

    @property
    def write_key(self) -> str:
        return self._sign("write")

    def _sign(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(errors="replace"), "sha256").hexdigest()


class Gate:
    def __init__(self, home: Home, port: int) -> None:
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._origins = {f"http://{host}" for host in self._hosts}
        self._token, self._hook_token = _read(home.token), _read(home.hook_token)
        self._cookies = Cookies(home, port)

    def refusal(self, request: web.Request) -> web.Response | None:
        headers, path = request.headers, request.path
        if headers.get("Host", "").lower() not in self._hosts:
            return error_response(403, "foreign_host", "The Host header must name this daemon on loopback.")
        if (origin := headers.get("Origin")) is not None and origin not in self._origins:
            return _foreign_origin()
        if path in ("/health", LAUNCH_PATH):
            return None
        token = _bearer(headers.get("Authorization", ""))
        if hmac.compare_digest(token, self._token):
            return None
        if path.startswith("/hooks/"):
            return None if hmac.compare_digest(token, self._hook_token) else _unauthorized()
        if self._cookies.admit(request, time.time()):
            return self._refusal_of_browser(request)
        if path == "/" and "text/html" in headers.get("Accept", ""):
            return locked_page("This browser is not signed in.")
        return _unauthorized()

    def _refusal_of_browser(self, request: web.Request) -> web.Response | None:
        """Another port counts as the same site, and its pages send no Origin when they embed a URL."""
        sender = request.headers.get("Sec-Fetch-Site", "none")
        if sender not in ("same-origin", "none") and request.path != "/":
            return _foreign_origin()
        key = request.headers.get(WRITE_KEY_HEADER, "")
        if request.method in ("GET", "HEAD") or _same(key, self._cookies.write_key):
            return None
        return error_response(
            403, "read_only", "This browser may only read. Run `metaygn dashboard` to sign it in again."
        )


GATE = web.AppKey("gate", Gate)


def locked_page(headline: str) -> web.Response:
    """It carries its own style, since a stranger is given no static file."""
    page = _LOCKED_PAGE.read_text(encoding="utf-8").replace("{headline}", headline)
    style = page.partition("<style>")[2].partition("</style>")[0]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; frame-ancestors 'none'"
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-store"}
    return web.Response(status=401, text=page, content_type="text/html", headers=headers)


def _read(token: Callable[[], str]) -> bytes:
    """Where a first token cannot be written, nobody has one. The relay's socket needs none."""
    try:
        return token().encode()
    except OSError:
        return secrets.token_hex(32).encode()


def _bearer(authorization: str) -> bytes:
    scheme, _, credential = authorization.partition(" ")
    return credential.strip().encode(errors="replace") if scheme.lower() == "bearer" else b""


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _unauthorized() -> web.Response:
    return error_response(401, "unauthorized", "Send `Authorization: Bearer` with the token file's contents.")


def _foreign_origin() -> web.Response:
    return error_response(403, "foreign_origin", "Requests from other web pages are refused.")
