"""The Unix socket that the relay talks to. Only the home's owner can reach it, so it needs no token.

A caller sends the client's name on a line, then the payload, and closes its half. The answer is the line `ok`
and what the hook is to print, or else one line that says what went wrong. In place of a client, the first
line may ask for the `statusline`, or `statusline plain`.
"""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator
from typing import Any

import msgspec
import structlog
from aiohttp import web

from metaygn_daemon.clients import CLIENTS
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.server.dashboard.status_line import status_line
from metaygn_daemon.server.http import BODY_SECONDS, HOOKS, MOST_BODY_BYTES
from metaygn_daemon.store.home import Home

log = structlog.get_logger()

SHUTDOWN_SECONDS = 3


def listen(home: Home) -> socket.socket | None:
    """None where the home cannot hold a socket. The relay then uses the port. Call it before any thread."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        home.socket_file.unlink(missing_ok=True)
        with contextlib.chdir(home.data):  # a socket's path may have only about 100 bytes
            listener.bind(home.socket_file.name)
        home.socket_file.chmod(0o600)
    except OSError as error:
        log.warning("no socket for the relay", reason=error.strerror)
        listener.close()
        return None
    return listener


@contextlib.asynccontextmanager
async def serving(listener: socket.socket, app: web.Application) -> AsyncIterator[None]:
    conversations: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_converse(app, reader, writer))
        conversations.add(task)
        task.add_done_callback(conversations.discard)

    server = await asyncio.start_unix_server(accept, sock=listener, backlog=256)
    try:
        yield
    finally:
        server.close()
        if conversations:
            await asyncio.wait(conversations, timeout=SHUTDOWN_SECONDS)


async def _converse(app: web.Application, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer):
        try:
            answer = b"ok\n" + await _reply(app, reader)
        except MetaygnError as error:
            answer = one_line(str(error), 300).rstrip(".").encode()
        except (ConnectionError, TimeoutError):
            return
        except Exception:
            log.exception("a hook failed")
            answer = b"it has a bug"
        if not writer.is_closing():
            writer.write(answer)


async def _reply(app: web.Application, reader: asyncio.StreamReader) -> bytes:
    message = bytearray()
    async with asyncio.timeout(BODY_SECONDS):
        while piece := await reader.read(1 << 20):
            message += piece
            if len(message) > MOST_BODY_BYTES:
                raise BadInputError(f"the event is over the limit of {MOST_BODY_BYTES >> 20} MiB")
    name, _, payload = bytes(message).partition(b"\n")
    if name.startswith(b"statusline"):
        return status_line(app, payload, plain=name.endswith(b"plain")).encode()
    client = CLIENTS.get(name.decode(errors="replace"))
    if client is None:
        raise BadInputError(f"the client must be one of {', '.join(CLIENTS)}")
    return _printed(await app[HOOKS].answer(client, payload))


def _printed(reply: dict[str, Any]) -> bytes:
    """A reply's `progress` is for the person, and its client wants that on a line of its own."""
    if "progress" not in reply:
        return msgspec.json.encode(reply)
    rest = {key: value for key, value in reply.items() if key != "progress"}
    return msgspec.json.encode(reply["progress"]) + b"\n" + msgspec.json.encode(rest)
