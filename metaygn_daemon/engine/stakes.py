"""Look up the files that a call could lose, for the guard to judge.

The snapshots know whose each file is and whether it is saved. When they cannot answer, git still tells what
is uncommitted, and none of that counts as saved. When git cannot either, the guard goes by the call's text.
"""

import asyncio
import sqlite3
from collections.abc import Sequence

from msgspec import structs

from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import ToolCall
from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.model.stakes import Loss, Stakes
from metaygn_daemon.store.journal import Journal
from metaygn_daemon.workspace.at_risk import at_risk
from metaygn_daemon.workspace.reach import foresee, look_up
from metaygn_daemon.workspace.recorder import LATE, MISSED, Workspace

WAIT_SECONDS = 2  # for each of the two ways


async def gather(
    losses: Sequence[Loss], session: Session, call: ToolCall, snapshots: Snapshots, settings: SnapshotSettings
) -> Stakes:
    """Call it after the snapshot before the call has been asked for."""
    project, session_id = session.project, session.id
    if not settings.enabled:
        return await _without_copies(losses, project, settings)
    if not snapshots.covers(session):
        return {}

    def with_copies(workspace: Workspace) -> Stakes:
        return look_up(
            losses, project, lambda paths, states: at_risk(workspace, session_id, paths, call.id, states)
        )

    try:
        return await snapshots.run(project, with_copies, WAIT_SECONDS)
    except TimeoutError:
        return await _without_copies(losses, project, settings, LATE)
    except (OSError, sqlite3.Error, MetaygnError):
        return await _without_copies(losses, project, settings, MISSED)


def without_ended_sessions(stakes: Stakes, journal: Journal) -> Stakes:
    """What a session leaves behind when it ends is the person's."""
    authors = {file.author for files in stakes.values() for file in files if file.author}
    sessions = filter(None, map(journal.find, authors))
    ended = {session.id for session in sessions if session.phase is Phase.ENDED}
    return {
        loss: tuple(structs.replace(file, author=None) if file.author in ended else file for file in files)
        for loss, files in stakes.items()
    }


async def _without_copies(
    losses: Sequence[Loss], project: str, settings: SnapshotSettings, why: str = ""
) -> Stakes:
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            found = await asyncio.to_thread(foresee, losses, project, settings)
    except OSError:  # a timeout is one
        return {}
    return {
        loss: tuple(structs.replace(file, unsaved=file.unsaved or why) for file in files)
        for loss, files in found.items()
    }
