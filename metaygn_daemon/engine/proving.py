"""Prove a session's work as its project stands now. It needs no daemon."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.coverage import includes, never_started
from metaygn_daemon.checks.file_roles import is_named_as_test
from metaygn_daemon.engine import proven_fixes
from metaygn_daemon.engine.check_facts import load_declared
from metaygn_daemon.model.checks import CheckKind, DeclaredChecks, Scope, Status
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.proof import CheckCommand, Proof
from metaygn_daemon.model.session import Evidence, Session
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.proving import approvals
from metaygn_daemon.proving.commands import checks_in
from metaygn_daemon.proving.prover import prove
from metaygn_daemon.proving.request import USUAL_OPTIONS, Options, Request, SeenRun
from metaygn_daemon.proving.runner import Progress
from metaygn_daemon.proving.store import save_proof
from metaygn_daemon.session import checks
from metaygn_daemon.shell import analyse
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Entry
from metaygn_daemon.store.project_settings import load_project_settings
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.recorder import Workspace

MOST_COMMANDS = 3  # of those that the session ran
_ALTERED = ("[REDACTED]", "…")  # the marks of a command that was not stored as it ran
_RESULTS = """
SELECT entry FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?)
AND instr(entry, ?) ORDER BY id DESC LIMIT 5
"""


def prove_session(
    home: Home,
    settings: Settings,
    connection: sqlite3.Connection,
    session: Session,
    commands: Sequence[CheckCommand] = (),
    *,
    options: Options = USUAL_OPTIONS,
    progress: Progress = lambda _: None,
) -> Proof:
    """It blocks, and stores the proof, where the daemon and `review` find it."""
    if not os.path.isdir(session.project):
        raise NotFoundError(f"the project {session.project} is not on this machine.")
    History.open(home, session.project).close()
    with closing(Workspace(home, session.project, settings.snapshots)) as workspace:
        workspace.catch_up()
        start, snapshot = start_of(workspace.history, session.id), workspace.history.latest()[0]
    commands = commands or usual_commands(home, connection, session.project, session)
    declared = load_declared(place_of(session.project))
    request = request_for(session, commands, start, snapshot, declared, options)
    proof = prove(home, request, declared, progress)
    save_proof(home, session.project, proof)
    proven_fixes.keep(home, settings, connection, session, proof)
    return proof


def start_of(history: History, session_id: str) -> str:
    if not history.is_whole():
        raise NotFoundError(
            f"the snapshots of {history.project} hold only a part of it, so no check can run on them."
        )
    for moment in history.timeline(session_id):
        if moment.before:
            return moment.before
    raise NotFoundError("there are no snapshots of this session, so there is no start to compare with.")


def request_for(
    session: Session,
    commands: Sequence[CheckCommand],
    start: str,
    snapshot: str,
    declared: DeclaredChecks,
    options: Options,
) -> Request:
    failures = [red for _, red in checks.open_failures(session.ledger)]
    return Request(
        project=session.project,
        session_id=session.id,
        commands=tuple(commands),
        start=start,
        snapshot=snapshot,
        options=options,
        seen=tuple(run for command in commands for run in _seen(session, command, snapshot, declared)),
        to_fix=tuple(red.failure.signature for red in failures if red.predates and not red.baseline),
    )


def usual_commands(
    home: Home, connection: sqlite3.Connection | None, project: str, session: Session | None
) -> list[CheckCommand]:
    """The project's `done`; else what the session ran; else what is approved, or declared as tests."""
    declared = load_project_settings(Path(project)).checks
    approval = approvals.approval_of(home, project)
    commands = [CheckCommand(line) for line in declared.done]
    if not commands and connection and session:
        commands = _commands_run(connection, session)
    if not commands and approval:
        commands = [command for command, _ in approval.commands]
    if not commands:
        commands = [CheckCommand(line) for line in declared.test]
    if not commands:
        raise NotFoundError(
            "no check is known here. Name one with --command, or as `done` under [checks] in .metaygn.toml."
        )
    return commands


def place_of(project: str, folder: str = "") -> Place:
    return Place(os.path.normpath(os.path.join(project, folder)), project, os.path.expanduser("~"))


def _seen(
    session: Session, command: CheckCommand, snapshot: str, declared: DeclaredChecks
) -> Iterator[SeenRun]:
    script = analyse(command.line, place_of(session.project, command.folder))
    scopes = [invocation.scope for invocation in invocations(script, declared)]
    for evidence in reversed(session.ledger.checks):
        if evidence.proved or evidence.snapshot != snapshot or evidence.status is Status.UNKNOWN:
            continue
        if len(scopes) == 1 and includes(evidence.scope, scopes[0]) and includes(scopes[0], evidence.scope):
            failing = tuple(red.failure.subject for red in evidence.failures if red.failure.subject)
            yield SeenRun(command, evidence.status is Status.PASSED, failing)
            return


def _commands_run(connection: sqlite3.Connection, session: Session) -> list[CheckCommand]:
    """Its widest test runs. Without any, its other checks."""
    runs = [
        run
        for run in reversed(session.ledger.checks)
        if run.kind is not CheckKind.SCRIPT and _can_repeat(run)
    ]
    tests = [run for run in runs if run.kind is CheckKind.TEST]
    declared = load_declared(place_of(session.project))
    widest: dict[CheckCommand, Scope] = {}
    for run in tests or runs:
        command = _command_of(run, _line_of(connection, session.id, run), session, declared)
        if command and not any(includes(scope, run.scope) for scope in widest.values()):
            widest = {other: scope for other, scope in widest.items() if not includes(run.scope, scope)}
            widest[command] = run.scope
    return list(widest)[:MOST_COMMANDS]


def _can_repeat(run: Evidence) -> bool:
    """Not if it never started, or was pointed at a file that has since been deleted."""
    if run.failures and all(never_started(red.failure) for red in run.failures):
        return False
    files = [target.partition("::")[0] for target in run.scope.targets]
    return all(
        os.path.exists(os.path.join(run.scope.folder, file)) for file in files if is_named_as_test(file)
    )


def _line_of(connection: sqlite3.Connection, session_id: str, run: Evidence) -> str:
    """The ledger has only its beginning, on one line."""
    if run.proved:
        return run.command
    for (stored,) in connection.execute(_RESULTS, (session_id, msgspec.json.encode(run.call).decode())):
        for seen in msgspec.json.decode(stored, type=Entry).calls:
            if seen.id == run.call:
                return seen.action.command or ""
    return ""


def _command_of(run: Evidence, line: str, session: Session, declared: DeclaredChecks) -> CheckCommand | None:
    """Where the line began may be forgotten, but it must lead to where the check ran."""
    started = session.calls.get(run.call or "")
    for cwd in (started.cwd if started else "", run.scope.folder):
        for text, invocation in checks_in(line, place_of(session.project, cwd), declared):
            folder = invocation.command.cwd or ""
            is_this_run = run.kind in invocation.kinds and includes(invocation.scope, run.scope)
            is_intact = not any(mark in text for mark in _ALTERED)
            if is_this_run and is_intact and is_within(folder, session.project):
                return CheckCommand(text, folder[len(session.project) + 1 :])
    return None
