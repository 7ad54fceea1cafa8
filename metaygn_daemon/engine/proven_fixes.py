"""Keeping what `prove` has proved as a task that others can be set."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import orjson

from metaygn_daemon.coach.prompts import is_acknowledgement
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.findings import FindingKind
from metaygn_daemon.model.proof import Proof, ProofResult
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.proving.variants import is_test_side
from metaygn_daemon.session import findings
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Journal
from metaygn_daemon.store.projects import is_excluded, is_portable, repository_of
from metaygn_daemon.store.proven_fixes import ProvenFix
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.trajectories import tasks
from metaygn_daemon.trajectories.entries import Json, iso_time
from metaygn_daemon.trajectories.records import cleaned
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.patches import changes_from_commit
from metaygn_daemon.workspace.shareable import PatchMaker


class NoTaskError(MetaygnError):
    """The message says why a proven fix gives no task."""

    code = "no_task"


def keep(
    home: Home, settings: Settings, connection: sqlite3.Connection, session: Session, proof: Proof
) -> None:
    """It blocks."""
    if proof.result is not ProofResult.PROVEN:
        return
    if session.demo or is_excluded(session.project, settings.trajectories.exclude_projects):
        return
    log = TrajectoryLog(connection, home, settings.trajectories)
    fix = ProvenFix(session.id, log.hide_home(session.project), iso_time(proof.time))
    try:
        instance = _instance(log, Journal(connection), session, proof)
    except MetaygnError as error:
        log.fixes.keep(fix._replace(problem=log.clean(str(error))))
    else:
        log.fixes.keep(fix._replace(instance=orjson.dumps(instance, option=orjson.OPT_APPEND_NEWLINE)))


def _instance(log: TrajectoryLog, journal: Journal, session: Session, proof: Proof) -> Json:
    if findings.tampering(session.ledger):
        raise NoTaskError("A check was tampered with.")
    for entry in session.ledger.findings:
        if entry.finding.kind is FindingKind.SPECIAL_CASE:  # admitted or not, it is no reference solution
            raise NoTaskError(f"The {entry.finding.source} {entry.finding.accusation}.")
    if not proof.thorough:
        raise NoTaskError("Its tests were not compared with the session's start. Run `metaygn prove`.")
    if not proof.fail_to_pass:
        raise NoTaskError("No test went from failing to passing.")
    requests = [prompt for prompt in journal.prompts(session.id) if not is_acknowledgement(prompt)]
    statement = tasks.problem_statement(requests)
    if not statement:
        raise NoTaskError("No prompt states the problem.")
    with closing(History.open(log.home, session.project)) as history:
        fix = _fix(history, PatchMaker(history, log.clean), proof)
    instance: Json = cleaned(tasks.instance(fix, statement, proof), log.clean)
    return instance | {"patch": fix.patch, "test_patch": fix.test_patch}


def _fix(history: History, maker: PatchMaker, proof: Proof) -> tasks.Fix:
    """`test_patch` also takes what was uncommitted all along, since the tests ran with it both times."""
    heads = (moment.head for moment in history.timeline(proof.session_id) if moment.before == proof.start)
    commit = next(heads, None)
    if not commit:
        raise NoTaskError("The session did not begin on a commit.")

    def name(path: str) -> str:
        return os.path.relpath(path, history.root)

    changed = {name(change.path) for change in history.difference(proof.start, proof.snapshot)}
    source = {path for path in changed if not is_test_side(path)}
    uncommitted = {name(change.path) for change in changes_from_commit(history, commit, proof.start)}
    if source & uncommitted:
        raise NoTaskError(f"{min(source & uncommitted)} had uncommitted changes when the session began.")
    diffs = maker.diffs(changes_from_commit(history, commit, proof.snapshot))
    if maker.left_out:
        raise NoTaskError(maker.problems()[0])
    patch = "".join(diff for path, diff in diffs.items() if path in source)
    if not patch:
        raise NoTaskError("The fix changed no source file that a patch can hold.")
    test_patch = "".join(diff for path, diff in diffs.items() if path not in source)
    return tasks.Fix(
        repository=_repository(history.root), base_commit=commit, patch=patch, test_patch=test_patch
    )


def _repository(project: str) -> str:
    repository = repository_of(Path(project)) or project
    if is_portable(repository):
        return repository.partition("/")[2]
    return os.path.basename(repository)
