"""The daemon's end of the worker process. This is all of the memory that the daemon imports."""

import asyncio
import itertools
import os
import sys
from contextlib import suppress

import msgspec

from metaygn_daemon.memory.protocol import HEADER_SIZE, Reply, Request, frame
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.privacy import known
from metaygn_daemon.store.home import Home, private_folder

# A worker can end for idleness just as a request leaves, and its successor still deserves a second chance.
_ATTEMPTS = 3
_PROGRAM = "metaygn_daemon.engine.memory_worker"
_LARGEST_LOG = 1 << 20
_SECONDS_TO_LEAVE = 5
# Each commit of the word index starts a thread, and glibc would keep 14 MB in a new arena for each, up to
# eight arenas a core. It reads this as a process starts, so the worker cannot set it for itself.
_FEW_ARENAS = {"MALLOC_ARENA_MAX": "2"}


class WorkerLostError(MetaygnError):
    code = "memory_unavailable"


class _Connection:
    """One run of the worker. It leaves when its stdin closes, so it cannot outlive the daemon."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout
        self._waiting: dict[int, asyncio.Future[Reply | None]] = {}
        self._listener = asyncio.create_task(self._listen())
        self.alive = True

    async def ask(self, request: Request) -> Reply | None:
        """None if the worker ended first."""
        answer: asyncio.Future[Reply | None] = asyncio.get_running_loop().create_future()
        self._waiting[request.number] = answer
        try:
            if not self._requests.is_closing():
                self._requests.write(frame(request))
            return await answer
        finally:
            del self._waiting[request.number]

    async def close(self) -> None:
        self._requests.close()
        if not (await asyncio.wait([self._listener], timeout=_SECONDS_TO_LEAVE))[0]:
            self._process.kill()
            await self._listener

    async def _listen(self) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                size = int.from_bytes(await self._replies.readexactly(HEADER_SIZE))
                reply = msgspec.msgpack.decode(await self._replies.readexactly(size), type=Reply)
                if (answer := self._waiting.get(reply.number)) and not answer.done():
                    answer.set_result(reply)
        self.alive = False
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_result(None)
        self._requests.close()
        await self._process.wait()


class Supervisor:
    """Starts the worker when a request needs it, and again whenever it has ended."""

    def __init__(self, home: Home, settings: MemorySettings) -> None:
        self._home, self._settings = home, settings
        self._log_file = home.log_file.with_name("memory.log")
        self._connection: _Connection | None = None
        self._starting = asyncio.Lock()
        self._numbers = itertools.count()

    async def ask(self, operation: str, parameters: dict[str, str], body: bytes) -> Reply:
        """Sending a request again is safe: a repeated write is noticed as a duplicate."""
        for _ in range(_ATTEMPTS):
            connection = await self._connect()
            request = Request(next(self._numbers), operation, parameters, body, known.values())
            if reply := await connection.ask(request):
                return reply
        raise WorkerLostError(f"the memory's worker keeps stopping. See {self._log_file} for the cause.")

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connect(self) -> _Connection:
        async with self._starting:
            if not (self._connection and self._connection.alive):
                self._connection = _Connection(await self._start())
            return self._connection

    async def _start(self) -> asyncio.subprocess.Process:
        # -P: a package in the daemon's working folder must not be taken for one of ours.
        command = [sys.executable, "-P", "-m", _PROGRAM, str(self._home.data)]
        log = self._open_log()
        try:
            return await asyncio.create_subprocess_exec(
                *command,
                msgspec.json.encode(self._settings).decode(),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=_FEW_ARENAS | os.environ,
            )
        finally:
            os.close(log)

    def _open_log(self) -> int:
        private_folder(self._log_file.parent)
        if self._log_file.exists() and self._log_file.stat().st_size > _LARGEST_LOG:
            self._log_file.replace(self._log_file.with_suffix(".log.1"))
        return os.open(self._log_file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
