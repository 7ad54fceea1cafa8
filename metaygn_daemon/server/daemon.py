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
from metaygn_daemon.engine.logs import log_to
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.server import hook_socket, systemd
from metaygn_daemon.server.app import build_app
from metaygn_daemon.server.http import HOOKS
from metaygn_daemon.store.home import Home, private_folder, write_private
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.store.recovery import open_storage
from metaygn_daemon.store.settings_file import load_settings

log = structlog.get_logger()

LOCK_SECONDS = 0.2  # a command that only looks for the daemon holds the lock for an instant
SHUTDOWN_SECONDS = 3
OBJECTS_BETWEEN_COLLECTIONS = 5000  # one proxied request holds more than the default of 700


def serve(home: Home, port: int | None, announce: Callable[[int], None]) -> None:
    inherited = systemd.inherited_socket()
    os.umask(0o077)
    settings = load_settings(home)
    remedy = f"set `daemon.port` in {home.settings_file}"
    with only_instance(home), inherited or listen(port or settings.daemon.port, remedy) as listener:
        storage = open_storage(home.database)
        log_to(home.log_file)
        if storage.trouble:
            log.error("storage trouble", trouble=storage.trouble)
        port = int(listener.getsockname()[1])
        relay_listener = hook_socket.listen(home)

        def ready() -> None:
            with suppress(OSError):  # hooks that know the port can still reach it
                write_private(home.address_file, f"{os.getpid()} {port} {__version__}\n".encode())
            log.info("started", port=port, version=__version__)
            systemd.notify("READY=1")
            announce(port)

        with closing(storage.connection):
            uvloop.run(_run(build_app(home, settings, storage, port), listener, relay_listener, ready))
        log.info("stopped")


def listen(port: int, remedy: str) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=256)
    except OSError as error:
        problem = "is taken by another program" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise MetaygnError(f"port {port} {problem}. Free it, or {remedy}.") from None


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
            await on_exit.enter_async_context(hook_socket.serving(relay_listener, app[HOOKS]))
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
        _withdraw_address(home)
        stack.callback(_withdraw_address, home)
        yield


def _withdraw_address(home: Home) -> None:
    for path in (home.address_file, home.socket_file):
        with suppress(OSError):
            path.unlink()
