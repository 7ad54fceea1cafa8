"""The worker process. The daemon starts it with its data folder and the memory's settings."""

import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, get_type_hints

import msgspec
import structlog

from metaygn_daemon.memory.operations import Operations
from metaygn_daemon.memory.protocol import HEADER_SIZE, Reply, Request, frame
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.payloads import parse_json
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.privacy import known
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.locks import FileLock

_THREADS = 8
_NICENESS = 10
# Indexing is Python work too, and would hold up each step of a search for the default 5 ms.
_SWITCH_SECONDS = 0.0005
_QUIET_AND_FRUGAL = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANCEDB_LOG": "error",
    "LANCE_CPU_THREADS": "2",
    "OPENBLAS_NUM_THREADS": "1",
}


class Worker:
    def __init__(
        self, kind: type[Operations], home: Home, settings: MemorySettings, replies: BinaryIO
    ) -> None:
        self._kind = kind
        self._home, self._settings, self._replies = home, settings, replies
        self._operations: Operations | None = None
        self._opening, self._state = threading.Lock(), threading.Lock()
        self._unanswered, self._active_at = 0, time.monotonic()

    def serve(self, requests: BinaryIO) -> None:
        """Returns when the daemon's end of the pipe closes, as it does however the daemon ends."""
        threading.Thread(target=self._leave_when_idle, daemon=True).start()
        pool = ThreadPoolExecutor(_THREADS)
        while size := int.from_bytes(requests.read(HEADER_SIZE)):
            if len(packed := requests.read(size)) < size:
                return
            with self._state:
                self._unanswered += 1
            pool.submit(self._answer, msgspec.msgpack.decode(packed, type=Request))

    def _answer(self, request: Request) -> None:
        try:
            status, body = 200, msgspec.json.encode(self._perform(request))
        except Exception as error:
            failure = error if isinstance(error, MetaygnError) else self._unexpected(error, request)
            status = failure.http_status
            body = msgspec.json.encode({"error": {"code": failure.code, "message": str(failure)}})
        with self._state:
            self._unanswered, self._active_at = self._unanswered - 1, time.monotonic()
            self._replies.write(frame(Reply(request.number, status, body)))
            self._replies.flush()

    def _perform(self, request: Request) -> object:
        known.add(request.secrets)
        shapes, arguments = _shapes(getattr(self._kind, request.operation)), {}
        try:
            if "query" in shapes:
                given = {name: value for name, value in request.parameters.items() if value or name == "q"}
                arguments["query"] = msgspec.convert(given, shapes["query"], strict=False)
            if "body" in shapes:
                arguments["body"] = msgspec.convert(parse_json(request.body or b"{}"), shapes["body"])
        except msgspec.ValidationError as error:
            raise BadInputError(f"{error}.") from None
        return getattr(self._open(), request.operation)(**arguments)

    def _open(self) -> Operations:
        """On request, so that a file which cannot be opened gives that request its reason."""
        with self._opening:
            if self._operations is None:
                self._operations = self._kind(self._home, self._settings)
            return self._operations

    def _unexpected(self, error: Exception, request: Request) -> MetaygnError:
        structlog.get_logger().exception("request failed", operation=request.operation)
        if isinstance(error, sqlite3.Error) and error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            return MetaygnError(f"{self._home.memory_database} is damaged. Restore it, or move it away.")
        log = self._home.log_file.with_name("memory.log")
        return MetaygnError(f"the memory failed ({type(error).__name__}: {error}). See {log}.")

    def _leave_when_idle(self) -> None:
        allowed = self._settings.worker_idle_seconds
        while True:
            time.sleep(min(allowed / 4, 5))
            with self._state:
                if self._unanswered or (self._operations and self._operations.busy):
                    self._active_at = time.monotonic()
                elif time.monotonic() - self._active_at > allowed:
                    os._exit(0)


@cache
def _shapes(operation: Callable[..., object]) -> dict[str, Any]:
    return get_type_hints(operation)


def main(kind: type[Operations], folder: str, settings: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints goes to the log, and never among the replies
    os.umask(0o077)
    os.nice(_NICENESS)
    os.environ.update(_QUIET_AND_FRUGAL | os.environ)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the daemon, which then closes the pipe
    sys.setswitchinterval(_SWITCH_SECONDS)
    steps = structlog.processors
    structlog.configure(
        [steps.add_log_level, steps.TimeStamper("iso"), steps.format_exc_info, steps.JSONRenderer()],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    home = Home.at(Path(folder))
    # The worker of a daemon that was just killed may still be leaving.
    with FileLock(private_folder(home.data) / "memory.lock"):
        Worker(kind, home, msgspec.json.decode(settings, type=MemorySettings), replies).serve(
            sys.stdin.buffer
        )
        # Nothing needs saving: the backlog holds whatever was unfinished.
        os._exit(0)
