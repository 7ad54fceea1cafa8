"""Noticing that the data folder, or the database in it, has been deleted under the running daemon.

Writes to a deleted file succeed, so nothing else would show it. The daemon goes on guarding and says that it
saves nothing, until another takes its place.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import structlog

from metaygn_daemon.store.home import Home
from metaygn_daemon.store.presence import WATCH_SECONDS

log = structlog.get_logger()


def start(home: Home, stop_saving: Callable[[str], None]) -> asyncio.Task[None]:
    """The files are looked at now, since the task may first run after the daemon is said to be ready."""
    return asyncio.create_task(_watch(home, _inode(home.lock_file), _inode(home.database), stop_saving))


async def _watch(
    home: Home, lock: int | None, database: int | None, stop_saving: Callable[[str], None]
) -> None:
    is_whole = True
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        with suppress(OSError):  # a file that cannot be looked at may still be there
            present_lock = _inode(home.lock_file)
            if present_lock not in (lock, None):
                log.info("replaced")
                os._exit(0)  # a tidy exit would write into the successor's files, and take its address away
            lost_database = database is not None and _inode(home.database) != database
            if is_whole and (present_lock is None or lost_database):
                is_whole = False
                stop_saving(f"its files in {home.data} have been deleted or moved")


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None
