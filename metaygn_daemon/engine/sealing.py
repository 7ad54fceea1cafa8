"""Signing the episodes whose tasks have ended, with what the project's snapshots can add to them."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import closing

import structlog

from metaygn_daemon.model.checks import NOTHING_DECLARED
from metaygn_daemon.model.episodes import Attachments, CodeState, Ending, Episode, Patches
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.proof import CheckCommand
from metaygn_daemon.proving.commands import checks_in
from metaygn_daemon.proving.store import proofs_of
from metaygn_daemon.store.trajectories import Released, TokenCounter, TrajectoryLog
from metaygn_daemon.workspace.credentials import learn_credentials
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.patches import changes_from_commit
from metaygn_daemon.workspace.shareable import PatchMaker

logger = structlog.get_logger()

NO_CODE_CHANGED = "The check came to pass with no change to a file that a patch can hold."


def seal(log: TrajectoryLog, tokens: TokenCounter | None = None) -> int:
    """Sign a batch. Returns how many episodes left the queue; 0 means that it is empty."""
    return log.sign(_with_attachments(log, log.released()), tokens)


async def seal_between_hooks(log: TrajectoryLog, tokens: TokenCounter) -> int:
    """The same in the daemon. Patches are made in a thread, and not in the one that takes snapshots."""
    batch = log.released()
    attached = await asyncio.to_thread(_with_attachments, log, batch) if batch else {}
    return log.sign(attached, tokens)


def _with_attachments(log: TrajectoryLog, batch: Sequence[Released]) -> dict[Released, Attachments]:
    """A record is signed without them, sooner than not at all."""
    attached = dict.fromkeys(batch, Attachments())
    for released in batch:
        try:
            attached[released] = _attachments(log, released)
        except Exception:
            logger.exception("a record's attachments could not be made")
    return attached


def _attachments(log: TrajectoryLog, released: Released) -> Attachments:
    episode, task = released.decode()
    learn_credentials(log.home, task.project)  # the daemon may have started since the task's last event
    first, last = episode.first_run_on, episode.last_run_on
    check = _check_alone(episode, task.project)
    if first is None or last is None:
        return Attachments(check=check)
    patches = None
    try:
        if first.commit:
            with closing(History.open(log.home, task.project)) as history:
                patches = _patches(history, PatchMaker(history, log.clean), episode, first, last)
    except MetaygnError as error:  # the snapshots have expired, or the repository has gone
        logger.warning("a record gets no patches", error=str(error))
    proofs = reversed(proofs_of(log.home, task.project, episode.session_id))
    proof = next((proof for proof in proofs if proof.snapshot == last.snapshot), None)
    return Attachments(patches, proof, check)


def _check_alone(episode: Episode, project: str) -> CheckCommand | None:
    """Run again, the line's other commands would repeat an edit, or leave the clone for the original."""
    error = episode.rounds[0].error
    if episode.folder is None:
        return None
    folder = os.path.normpath(os.path.join(project, episode.folder))
    for cwd in project, folder:  # where the line began is not kept, but it must lead to where the check ran
        place = Place(cwd, project, os.path.expanduser("~"))
        for line, invocation in checks_in(error.command, place, NOTHING_DECLARED):
            if error.kind in invocation.kinds and invocation.scope.folder == folder:
                return CheckCommand(line, os.path.relpath(invocation.command.cwd or folder, project))
    return None


def _patches(
    history: History, maker: PatchMaker, episode: Episode, first: CodeState, last: CodeState
) -> Patches:
    start = maker.patch(changes_from_commit(history, first.commit, first.snapshot))
    fix = maker.patch(history.difference(first.snapshot, last.snapshot))
    for name in sorted(_edited_by_hand(episode)):
        if any(change.ignored for change in history.changes_to(os.path.join(history.root, name))):
            maker.left_out[name] = "git ignores it"
    problems = maker.problems()
    if episode.ending in (Ending.FIXED, Ending.TAMPERED) and not (fix or problems):
        problems.append(NO_CODE_CHANGED)
    return Patches(first.commit, start, fix, problems)


def _edited_by_hand(episode: Episode) -> set[str]:
    """The project's files that revisions changed, but for what the checks themselves wrote."""
    checks = {item.error.command for item in episode.rounds}
    actions = (action for item in episode.rounds for action in item.revision)
    paths = (path for action in actions if action.command not in checks for path in action.paths)
    return {path for path in paths if not os.path.isabs(path)}
