"""Having the worker sync with the team at intervals. The daemon itself never talks to the server."""

import asyncio
import sqlite3

import msgspec
import structlog

from metaygn_daemon.memory.supervisor import Supervisor
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.team.state import State


async def keep_in_sync(connection: sqlite3.Connection, worker: Supervisor, settings: Settings) -> None:
    """The worker notes how each try went, for `status` and `doctor`."""
    while settings.team.sync_seconds:
        await asyncio.sleep(settings.team.sync_seconds)
        try:
            if State(connection).find_membership():
                await worker.ask("sync_team", {}, msgspec.json.encode(settings.trajectories))
        except (OSError, sqlite3.Error, MetaygnError) as error:
            structlog.get_logger().warning("the sync with the team did not start", error=str(error))
