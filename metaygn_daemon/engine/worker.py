"""What runs inside a worker process. `workers.py` is the daemon's side."""

import pickle
import signal
import sys
import traceback
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.privacy import known
from metaygn_daemon.store.database import open_reader, open_scratch_database
from metaygn_daemon.store.home import Home

HEADER_BYTES = 4


class Setup(Struct, frozen=True):
    """All that it takes to build the daemon's `World` again."""

    home: Home
    settings: Settings
    database: Path | None  # None where the daemon has only one in memory
    port: int
    pid: int


class RemoteError(Exception):
    """An error in a worker, as the text of its traceback."""

    @classmethod
    def of(cls, error: Exception) -> "RemoteError":
        return cls("".join(traceback.format_exception(error)))


def step(setup: Setup, session: Session, event: Event, facts: Facts) -> tuple[Session, runner.Step]:
    connection = open_reader(setup.database) if setup.database else open_scratch_database()
    with closing(connection):
        world = build_world(setup.home, setup.settings, connection, setup.port, setup.pid)
        result = runner.step(session, event, world, facts)
    result.errors = [(stage, RemoteError.of(error)) for stage, error in result.errors]
    return session, result


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the daemon, which then closes the pipe
    with suppress(EOFError, BrokenPipeError):
        while True:
            secrets, function, args, kwargs = pickle.load(sys.stdin.buffer)
            known.add(secrets)
            try:
                reply = pickle.dumps(function(*args, **kwargs))
            except MetaygnError as error:
                reply = pickle.dumps(error)
            except Exception as error:
                reply = pickle.dumps(RemoteError.of(error))
            sys.stdout.buffer.write(len(reply).to_bytes(HEADER_BYTES) + reply)
            sys.stdout.buffer.flush()
