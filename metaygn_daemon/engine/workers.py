"""Child processes for heavy events, so that no other session waits for one.

A thread would not do: parsers hold the interpreter's lock for seconds, and a thread cannot be stopped at a
deadline. The core is pure, so a worker only needs to be sent its arguments and the known secrets. It
leaves when its standard input closes, and so cannot outlive the daemon.
"""

import asyncio
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

from msgspec import structs

from metaygn_daemon.engine import worker
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.loop.runner import Step
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session
from metaygn_daemon.privacy import known

MOST_WORKERS = 4
IDLE_SECONDS = 5 * 60
_START = "from metaygn_daemon.engine.worker import serve; serve()"

P = ParamSpec("P")
T = TypeVar("T")


class Workers:
    def __init__(self, setup: worker.Setup, most: int = MOST_WORKERS) -> None:
        self._setup = setup
        self._slots = asyncio.Semaphore(most)
        self._idle: dict[asyncio.subprocess.Process, asyncio.TimerHandle] = {}

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module's function in a worker. Cancelling this kills the worker."""
        async with self._slots:
            process = await self._take()
            try:
                _send(process, (known.values(), function, args, kwargs))
                result = await _receive(process)
            except BaseException:
                _kill(process)
                raise
            self._idle[process] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, process)
        if isinstance(result, worker.RemoteError | MetaygnError):
            raise result
        return cast(T, result)

    async def step(self, session: Session, event: Event, facts: Facts) -> Step:
        """Like `runner.step`, it updates the session in place, but only if it finishes."""
        updated, step = await self.run(worker.step, self._setup, session, event, facts)
        for name, value in structs.asdict(updated).items():
            setattr(session, name, value)
        return step

    async def close(self) -> None:
        for process in list(self._idle):
            self._retire(process)
            await process.wait()

    async def _take(self) -> asyncio.subprocess.Process:
        """The one that was used last, which may have this command's analysis in its cache."""
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.returncode is None:
                return process
        pipe = asyncio.subprocess.PIPE
        return await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-c", _START, stdin=pipe, stdout=pipe
        )

    def _retire(self, process: asyncio.subprocess.Process) -> None:
        self._idle.pop(process).cancel()
        _kill(process)


def _send(process: asyncio.subprocess.Process, request: object) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(request))


async def _receive(process: asyncio.subprocess.Process) -> object:
    assert process.stdout
    size = int.from_bytes(await process.stdout.readexactly(worker.HEADER_BYTES))
    return pickle.loads(await process.stdout.readexactly(size))


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
