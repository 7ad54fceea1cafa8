"""The daemon's life: take the home's lock, listen, serve until a signal, and leave things tidy."""

import asyncio
import errno
import gc
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager, suppress

import structlog
import uvloop
from aiohttp import web

from metaygn_daemon import __version__
from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.engine.logs import log_to
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.server import hook_socket, hook_token, systemd
from metaygn_daemon.server.app import build_app
from metaygn_daemon.server.http import ENGINE
from metaygn_daemon.store import presence
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.store.recovery import open_storage
from metaygn_daemon.store.settings_file import load_settings

log = structlog.get_logger()

LOCK_SECONDS = 0.2  # a command that only looks for the daemon holds the lock for an instant
SHUTDOWN_SECONDS = 3
OBJECTS_BETWEEN_COLLECTIONS = 5000  # one proxied request holds more than the default of 700


def serve(home: Home, port: int | None, announce: Callable[[str], None]) -> None:
    inherited = systemd.inherited_socket()
    os.umask(0o077)
    settings = load_settings(home)
    port = int(inherited.getsockname()[1]) if inherited else port or settings.daemon.port
    if not inherited:
        presence.dismiss_stray(home, port)
    with only_instance(home), inherited or _listen(home, port) as listener:
        storage = open_storage(home.database)
        log_to(home.log_file)
        if storage.trouble:
            log.error("storage trouble", trouble=storage.trouble)
        news = hook_token.renew_if_exposed(home, port)
        relay_listener = hook_socket.listen(home)

        def ready() -> None:
            with suppress(OSError):  # its output may be a file on a full disk
                announce(f"MetaYGN is listening on 127.0.0.1:{port}.\n{news}".strip())
            presence.publish(home, presence.Address(os.getpid(), port, __version__))
            log.info("started", port=port, version=__version__)
            systemd.notify("READY=1")

        with closing(storage.connection):
            app = build_app(home, settings, storage, port)
            app[ENGINE].faults.news = news
            uvloop.run(_run(app, listener, relay_listener, ready))
        log.info("stopped")


def _listen(home: Home, port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=256)
    except OSError as error:
        remedy = f"Free it, or set `daemon.port` in {home.settings_file}."
        if error.errno != errno.EADDRINUSE:
            raise MetaygnError(f"port {port} cannot be opened. {remedy}") from None
        presence.note_taken_port(home)
        if ClaudeCode(home).http_port() == port:
            remedy += " Meanwhile that program is sent Claude Code's tool calls and their output."
        raise MetaygnError(f"port {port} is taken by another program. {remedy}") from None


async def _run(
    app: web.Application,
    listener: socket.socket,
    relay_listener: socket.socket | None,
    ready: Callable[[], None],
) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    runner = web.AppRunner(app, access_log=None, auto_decompress=False, shutdown_timeout=SHUTDOWN_SECONDS)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=256).start()
    watchdog = asyncio.create_task(systemd.feed_watchdog())
    async with AsyncExitStack() as on_exit:
        on_exit.callback(watchdog.cancel)
        on_exit.push_async_callback(runner.cleanup)
        if relay_listener:
            await on_exit.enter_async_context(hook_socket.serving(relay_listener, app))
        on_exit.callback(systemd.notify, "STOPPING=1")
        gc.freeze()  # what start-up made lives for good, so no collection on a hook's time need walk it
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        ready()
        await stopping.wait()


@contextmanager
def only_instance(home: Home) -> Iterator[None]:
    private_folder(home.data)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(home.lock_file, LOCK_SECONDS))
        except BlockingIOError:
            raise MetaygnError(
                f"a daemon is already running for {home.data}. `metaygn stop` ends it."
            ) from None
        presence.withdraw(home)
        stack.callback(presence.withdraw, home)
        yield
