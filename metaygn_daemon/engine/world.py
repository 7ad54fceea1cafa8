"""Gathering what the core needs to know about this machine."""

import sqlite3
from pathlib import Path

from metaygn_daemon.guard import Guard
from metaygn_daemon.loop.context import World
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.history import StoredHistory
from metaygn_daemon.store.home import Home


def build_world(
    home: Home,
    settings: Settings,
    connection: sqlite3.Connection,
    port: int | None = None,
    pid: int | None = None,
) -> World:
    """Only a running daemon has a `port` and a `pid`."""
    return World(
        settings=settings,
        guard=Guard(settings.guard),
        history=StoredHistory(connection, reads_files=pid is not None),
        home=str(Path.home()),
        guarded_paths=home.guarded_paths(),
        own_port=port or settings.daemon.port,
        own_pid=pid,
    )
