"""Remove a session or a project, a little at a time, while hooks go on being answered."""

import asyncio
import sqlite3
from typing import NamedTuple

from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.proving import approvals
from metaygn_daemon.store import forgotten, remains, removal
from metaygn_daemon.store.checkouts import checkouts_of
from metaygn_daemon.store.database import empty_log
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories


class Forgotten(NamedTuple):
    sessions: int
    trajectories: int
    scrubbed: bool  # False while another program's read keeps the old pages in a write-ahead log
    snapshots: bool = False


async def forget(
    engine: Engine,
    connection: sqlite3.Connection,
    home: Home,
    snapshots: Snapshots,
    session_id: str,
    project: str,
) -> Forgotten:
    """A project goes with all its worktrees and clones."""
    folders = checkouts_of(connection, project)
    gone = [await _forget(engine, connection, home, session_id, folder) for folder in folders]
    had_snapshots = [await snapshots.forget(session_id, folder) for folder in folders]
    if project:
        forgotten.note(home, "project", folders)
        for folder in folders:
            approvals.revoke(home, folder)
    for progress in home.data.glob("replay-*.progress"):  # of an interrupted replay; it quotes sessions
        progress.unlink(missing_ok=True)
    await asyncio.to_thread(empty_log, home.database)
    unwiped = await asyncio.to_thread(remains.finish_wiping, home)
    return Forgotten(
        sessions=sum(sessions for sessions, _ in gone),
        trajectories=sum(records for _, records in gone),
        scrubbed=not unwiped,
        snapshots=any(had_snapshots),
    )


async def _forget(
    engine: Engine, connection: sqlite3.Connection, home: Home, session_id: str, project: str
) -> tuple[int, int]:
    """Returns how many sessions and how many signed records went."""
    if engine.trajectories is None:
        raise MetaygnError(f"MetaYGN cannot forget anything, because {engine.trouble}.")
    # Events that are waiting for the database would bring the session back.
    if not await engine.recorder.catch_up():
        raise MetaygnError(f"MetaYGN cannot forget anything now: {engine.recorder.fault}.")

    def erase_records() -> int:
        with open_trajectories(home, engine.world.settings.trajectories) as log:
            return log.erase_project(project) if project else log.erase_session(session_id)

    records = await asyncio.to_thread(erase_records)
    session_ids = removal.find_sessions(connection, session_id, project)
    for each in session_ids:
        await remove_events(engine, connection, each)
    removal.remove_traces(connection, {*session_ids, session_id}, project)
    forgotten.note(home, "session", session_ids if project else [session_id])
    return len(session_ids), records


async def remove_events(engine: Engine, connection: sqlite3.Connection, session_id: str) -> None:
    while removal.remove_some_events(connection, session_id):  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    engine.journal.unload(session_id)
