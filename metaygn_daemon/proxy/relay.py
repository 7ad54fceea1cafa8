"""Carrying a request to its upstream and the answer back, piece by piece."""

import asyncio
import logging
import socket
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from metaygn_daemon.loop.context import World
from metaygn_daemon.model.session import Session
from metaygn_daemon.proxy import codings
from metaygn_daemon.proxy.dialects import CONTEXT_EDITING_BETA, Api
from metaygn_daemon.proxy.pruner import Pruned, Pruner
from metaygn_daemon.proxy.standing import Caller
from metaygn_daemon.proxy.upstreams import CHAT_COMPLETIONS, COUNT_TOKENS, MESSAGES, Upstream, api_of
from metaygn_daemon.proxy.usage import UsageChunkFilter, UsageMeter, asking_for_usage
from metaygn_daemon.store.history import StoredHistory

CONNECT_SECONDS = 15
SHUTDOWN_SECONDS = 1
LONGEST_HEADER = 64 << 10
LONGEST_ID = 256

_HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade"}
)
_ERROR_TYPES = {400: "invalid_request_error", 403: "permission_error", 413: "request_too_large"}
# aiohttp's complaint about a malformed request quotes the line, which may hold a key.
_UNHEARD = logging.getLogger("metaygn.proxy.http")
_UNHEARD.disabled = True


class Relay:
    def __init__(
        self, world: World, connection: sqlite3.Connection, hook_session: Callable[[str], Session | None]
    ) -> None:
        self._settings = settings = world.settings.proxy
        own_ports = (settings.port, world.own_port)
        self._upstreams = {
            Api.ANTHROPIC: Upstream.at(Api.ANTHROPIC, settings.anthropic_upstream, own_ports),
            Api.OPENAI: Upstream.at(Api.OPENAI, settings.openai_upstream, own_ports),
        }
        self._hosts = {f"127.0.0.1:{settings.port}", f"localhost:{settings.port}"}
        self._pruner = Pruner(world, connection, hook_session)
        self._history = StoredHistory(connection)
        self._hook_session = hook_session
        self._may_ask_for_usage = settings.mode != "observe"  # until the upstream has refused that
        self.faults = self._pruner.faults
        self.upstream_problem: str | None = None  # of the latest request

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        _keep_buffers_mapped()
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=self._settings.stall_seconds),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
        )
        server = web.Server(
            self._handle,
            handler_cancellation=True,
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
            access_log=None,
            logger=_UNHEARD,
        )
        runner = web.ServerRunner(server, shutdown_timeout=SHUTDOWN_SECONDS)
        async with self._client:
            await runner.setup()
            try:
                await web.SockSite(runner, listener).start()
                yield
            finally:
                await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        with self.faults.contained("relay"):
            if (refusal := self._refusal(request)) is not None:
                return refusal
            try:
                body = await _read_body(request)
            except (ConnectionError, web.RequestPayloadError):
                return _error(400, "the request's body was cut off or malformed.")
            return _too_large() if body is None else await self._forward(request, body)
        return _error(500, "it has a bug. Its log has the details.")

    def _refusal(self, request: web.BaseRequest) -> web.Response | None:
        """A web page can reach loopback too, and the upstream may be a local server that asks for no key."""
        headers = request.headers
        from_page = "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none"
        if headers.get("Host", "").lower() not in self._hosts or from_page:
            return _error(403, "requests for other hosts, and from web pages, are refused.")
        if not request.raw_path.startswith("/") or ".." in request.path.replace("\\", "/").split("/"):
            return _error(400, "give a plain path. Requests go only to the upstreams in its settings.")
        return _too_large() if (request.content_length or 0) > codings.MOST_BYTES else None

    async def _forward(self, request: web.BaseRequest, body: bytes) -> web.StreamResponse:
        upstream = self._upstreams[api_of(request.method, request.path, request.headers)]
        headers = _end_to_end(request.headers, "host", "content-length", "expect")
        pruned = await self._prune(request, upstream.api, body)
        if pruned.body is not None:
            body = pruned.body
            headers.popall("Content-Encoding", None)
        if pruned.context_editing and CONTEXT_EDITING_BETA not in (
            betas := ",".join(headers.getall("anthropic-beta", ()))
        ):
            headers["anthropic-beta"] = f"{betas},{CONTEXT_EDITING_BETA}".lstrip(",")
        is_metered = bool(pruned.session_id) and not self._hooks_report_usage(pruned.session_id)
        try:
            answer = (
                await self._send_asking_for_usage(request, upstream, headers, body) if is_metered else None
            )
            has_added_chunk = answer is not None
            if answer is None:
                answer = await self._send(request, upstream, headers, body)
        except (aiohttp.ClientError, OSError) as error:
            self.upstream_problem = _problem(upstream, error)
            return _error(504 if isinstance(error, TimeoutError) else 502, f"{self.upstream_problem}.")
        self.upstream_problem = None
        meter = UsageMeter(
            streamed=answer.content_type == "text/event-stream",
            content_encoding=answer.headers.get("Content-Encoding", ""),
        )
        try:
            return await self._stream(
                request, upstream, answer, meter if is_metered else None, has_added_chunk
            )
        finally:
            answer.close()  # unless it was read to its end, this hangs up, and so the model stops
            with self.faults.contained("usage"):
                if report := meter.report(time.time()):
                    self._history.add_usage(pruned.session_id, [report])

    def _hooks_report_usage(self, session_id: str) -> bool:
        """OpenCode's do, under ids that we never see, so its tokens would count twice."""
        with self.faults.contained("usage"):
            session = self._hook_session(session_id)
            return session is not None and session.client == "opencode"
        return False

    async def _send(
        self, request: web.BaseRequest, upstream: Upstream, headers: CIMultiDict[str], body: bytes
    ) -> aiohttp.ClientResponse:
        async with asyncio.timeout(self._settings.stall_seconds):
            return await self._client.request(
                request.method,
                upstream.url(request.raw_path),
                headers=headers,
                data=body or None,
                proxy=upstream.through,
                allow_redirects=False,
            )

    async def _send_asking_for_usage(
        self, request: web.BaseRequest, upstream: Upstream, headers: CIMultiDict[str], body: bytes
    ) -> aiohttp.ClientResponse | None:
        """None if nothing was sent, or if it has to be sent again as it came."""
        if not (self._may_ask_for_usage and request.path.endswith(CHAT_COMPLETIONS)):
            return None
        asking = asking_for_usage(body)
        if asking is None:
            return None
        headers = headers.copy()
        headers["Accept-Encoding"] = "identity"  # so that the chunk can be taken out again
        answer = await self._send(request, upstream, headers, asking)
        if answer.status not in (400, 422):
            return answer
        with suppress(aiohttp.ClientError, OSError):
            self._may_ask_for_usage = b"stream_options" not in await answer.content.read(LONGEST_HEADER)
        answer.close()
        return None

    async def _prune(self, request: web.BaseRequest, api: Api, body: bytes) -> Pruned:
        path, headers = request.path, request.headers
        if request.method != "POST" or not path.endswith((MESSAGES, COUNT_TOKENS, CHAT_COMPLETIONS)):
            return Pruned("")
        data, counting = (
            codings.decoded(body, headers.get("Content-Encoding", "")),
            path.endswith(COUNT_TOKENS),
        )
        pruned = await self._pruner.prune(api, data, _caller(headers), counting=counting)
        return pruned._replace(session_id="") if counting else pruned

    async def _stream(
        self,
        request: web.BaseRequest,
        upstream: Upstream,
        answer: aiohttp.ClientResponse,
        meter: UsageMeter | None,
        has_added_chunk: bool,
    ) -> web.StreamResponse:
        headers, chunk_filter = _end_to_end(answer.headers), None
        if (
            has_added_chunk
            and answer.content_type == "text/event-stream"
            and "Content-Encoding" not in headers
        ):
            chunk_filter = UsageChunkFilter()
            headers.popall("Content-Length", None)
        response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
        with suppress(ConnectionError):  # the client left
            await response.prepare(request)
            while True:
                try:
                    piece = await answer.content.readany()
                except (aiohttp.ClientError, OSError) as error:
                    self.upstream_problem = _problem(upstream, error)
                    # Ending the body properly would pass half an answer off as a whole one.
                    if request.transport:
                        request.transport.close()
                    break
                passed_on = chunk_filter.feed(piece) if chunk_filter else piece
                if passed_on:
                    await response.write(passed_on)
                if not piece:
                    break
                if meter:
                    meter.feed(piece)
        return response


def _keep_buffers_mapped() -> None:
    """glibc gives each large buffer back to the kernel, and faults it in again for the next request, until
    it has once freed a larger one: see M_MMAP_THRESHOLD in mallopt(3)."""
    bytes(4 << 20)


async def _read_body(request: web.BaseRequest) -> bytes | None:
    """None once it is over the limit."""
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    pieces, size = [], 0
    async for piece in request.content.iter_any():
        pieces.append(piece)
        if (size := size + len(piece)) > codings.MOST_BYTES:
            return None
    return b"".join(pieces)


def _caller(headers: Mapping[str, str]) -> Caller | None:
    session_id, agent_id = (headers.get(f"X-Claude-Code-{name}-Id", "") for name in ("Session", "Agent"))
    is_claude_code = bool(session_id)
    if not is_claude_code:
        own, parent = (headers.get(f"X-Opencode-{name}-Id", "") for name in ("Session", "Parent-Session"))
        session_id, agent_id = (parent, own) if parent else (own, "")
    if not (0 < len(session_id) <= LONGEST_ID and session_id.isprintable()):
        return None
    return Caller(session_id, agent_id[:LONGEST_ID], is_claude_code)


def _end_to_end(headers: Mapping[str, str], *also_dropped: str) -> CIMultiDict[str]:
    named = (name.strip() for name in headers.get("Connection", "").lower().split(","))
    dropped = _HOP_BY_HOP.union(named, also_dropped)
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in dropped)


def _problem(upstream: Upstream, error: Exception) -> str:
    """In our own words: the library's can quote the URL's query or the headers."""
    if isinstance(error, TimeoutError):
        what = "did not answer in time"
    elif isinstance(error, aiohttp.ClientSSLError):
        what = "failed the TLS handshake (for a private authority, set SSL_CERT_FILE for the daemon)"
    elif isinstance(error, aiohttp.ClientConnectorError):
        what = "cannot be reached"
    else:
        what = "broke off its answer"
    return f"{upstream.base.origin()} {what}"


def _too_large() -> web.Response:
    response = _error(413, f"the request is over the limit of {codings.MOST_BYTES >> 20} MiB.")
    response.force_close()
    return response


def _error(status: int, message: str) -> web.Response:
    """In a shape that the clients of both APIs read."""
    kind = _ERROR_TYPES.get(status, "api_error")
    error = {"type": kind, "code": kind, "message": f"MetaYGN's proxy: {message}"}
    return web.json_response({"type": "error", "error": error}, status=status)
