"""The latest commits and the uncommitted files: where a failure from before the work may come from."""

import asyncio
import os
from contextlib import suppress
from functools import lru_cache

from msgspec import structs

from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.checks import NOTHING_DECLARED
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.model.workspace import Commit, GitState
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import checks
from metaygn_daemon.workspace import git

MOST_COMMITS = 10
MOST_FILES = 100  # a commit that changes more points at nothing
WAIT_SECONDS = 1


async def with_commits(facts: Facts, session: Session) -> Facts:
    """For an event with results."""
    head = facts.workspace.head if facts.workspace else None
    ran_a_program = facts.declared is not NOTHING_DECLARED
    ledger = session.ledger
    if head and ran_a_program and _may_predate_work(session):
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                commits, changed = await asyncio.to_thread(
                    _ask_git, session.project, head, ledger.first_snapshot
                )
            others = tuple(path for path in changed if path not in ledger.files)
            return structs.replace(facts, commits=commits, uncommitted=others)
    return facts


def _may_predate_work(session: Session) -> bool:
    ledger = session.ledger
    return ledger.last_code_edit == 0 or any(red.predates for _, red in checks.open_failures(ledger))


@lru_cache(maxsize=16)
def _ask_git(project: str, head: str, _snapshot: str) -> tuple[tuple[Commit, ...], tuple[str, ...]]:
    """Once for each commit and starting snapshot."""
    return _latest(project, head), _uncommitted(project)


def _uncommitted(project: str) -> tuple[str, ...]:
    try:
        states = git.uncommitted(project)
    except git.GitError:
        return ()
    return tuple(well_formed(path) for path, state in states.items() if state is not GitState.IGNORED)


@lru_cache(maxsize=16)
def _latest(project: str, head: str) -> tuple[Commit, ...]:
    """Merges and the first commit are left out: they seem to change everything."""
    options = ("--min-parents=1", "--max-parents=1", "--no-renames", "--no-show-signature", "--name-only")
    try:
        log = git.run(
            project, "log", f"-{MOST_COMMITS}", *options, "-z", "--format=%x00%x00%h %as %s", head, "--"
        )
    except git.GitError:
        return ()
    commits = []
    for entry in filter(None, os.fsdecode(log).split("\0\0")):
        heading, *paths = (field.strip("\n") for field in entry.strip("\0").split("\0"))
        if 0 < len(paths) <= MOST_FILES:
            commit_id, date, subject = f"{heading} ".split(" ", 2)
            commits.append(
                Commit(commit_id, date, redact(well_formed(subject)), tuple(map(well_formed, paths)))
            )
    return tuple(commits)
