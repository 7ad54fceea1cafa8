"""The one verdict on a session. The stop gate, the status line, reviews, lessons and records all ask here."""

import posixpath
from collections.abc import Sequence

from metaygn_daemon.checks import breadth
from metaygn_daemon.checks.arguments import BY_NAME
from metaygn_daemon.checks.coverage import never_started
from metaygn_daemon.checks.file_roles import is_code
from metaygn_daemon.coach.recurrence import share_a_topic
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.session import Evidence, Ledger, Level, OpenFailure, Session
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.model.trust import SessionVerdict, Trust
from metaygn_daemon.session import checks, versions
from metaygn_daemon.session.net_change import changed_code
from metaygn_daemon.shell.paths import is_within, relative


def verdict_of(session: Session, test_files: Sequence[str] = ()) -> SessionVerdict:
    """The project's `test_files`, where known, only serve to say how narrow the evidence is."""
    ledger = session.ledger
    for entry in ledger.findings:
        if entry.level is Level.TAMPERING:
            return SessionVerdict(Trust.TAMPERED, f"The {entry.finding.source} {entry.finding.accusation}.")
    changed = changed_code(ledger)
    failures = own_failures(ledger)
    for evidence, red in failures:
        if checks.is_current(ledger, evidence) and (changed or not red.predates):
            return SessionVerdict(Trust.FAILING, f"{name_failure(evidence, red)} fails.")
    if not changed:
        return SessionVerdict(Trust.UNCHANGED, "No code was changed.")
    if ledger.done:
        return _by_declared_checks(session)
    for evidence, red in failures:
        if evidence.kind is CheckKind.TEST:
            return _unproven(f"{name_failure(evidence, red)} failed, and has not been seen to pass since.")
    return _by_tests(session, test_files)


def own_failures(ledger: Ledger) -> list[tuple[Evidence, OpenFailure]]:
    """Open failures that the session has caused, or was meant to fix."""
    return [
        (evidence, red)
        for evidence, red in checks.open_failures(ledger)
        if evidence.kind is not CheckKind.SCRIPT and not never_started(red.failure) and not _is_old(red)
    ]


def name_failure(evidence: Evidence, red: OpenFailure) -> str:
    if red.failure.subject and evidence.kind is CheckKind.TEST:
        return quote(red.failure.subject, 70)
    return quote(evidence.command, 70)


def name_change_since(session: Session, evidence: Evidence | None) -> str:
    """A file that has changed since the check ran, or in the session if none did."""
    ledger = session.ledger
    changed = versions.changed_since(ledger, evidence.edit) if evidence else reversed(changed_code(ledger))
    path = next(changed, None)
    return quote(relative(path, session.project)) if path else "the code"


def untested(session: Session, passes: Sequence[Evidence]) -> list[str]:
    """The changed files that none of these test runs can have been about."""
    changed = changed_code(session.ledger)
    source = [path for path in changed if is_code(path)] or changed
    if any(evidence.proved for evidence in passes) and len(source) == 1:
        return []  # its control run showed that the tests load that file
    return [path for path in source if not any(_reaches(evidence, path) for evidence in passes)]


def test_passes(ledger: Ledger) -> list[Evidence]:
    """Test runs on the present code in which nothing failed, but for failures from before the work."""
    runs = [each for each in checks.of_kind(ledger, CheckKind.TEST) if checks.is_current(ledger, each)]
    return [each for each in runs if each.status is Status.PASSED or _fails_only_as_before(each)]


def how_narrow(passes: Sequence[Evidence], test_files: Sequence[str]) -> str:
    """Such as "2 test files of 14". Empty where the runs may have been of everything."""
    whole = [evidence for evidence in passes if not breadth.is_filtered(evidence.scope)]
    if not whole:
        return "only tests chosen by a filter"
    roots = [root for evidence in whole for root in breadth.roots(evidence.scope)]
    run = [path for path in test_files if any(_holds(root, path) for root in roots)]
    if 0 < len(run) < len(test_files):
        return f"{counted(len(run), 'test file')} of {len(test_files):,}"
    return ""


def _is_old(red: OpenFailure) -> bool:
    return red.predates and red.baseline


def _fails_only_as_before(evidence: Evidence) -> bool:
    if evidence.status is not Status.FAILED or not evidence.passed_count:
        return False
    all_known = (evidence.failed_count or 0) <= len(evidence.failures)
    return all_known and all(map(_is_old, evidence.failures))


def _unproven(reason: str) -> SessionVerdict:
    return SessionVerdict(Trust.UNPROVEN, reason)


def _by_declared_checks(session: Session) -> SessionVerdict:
    ledger = session.ledger
    for command in ledger.done:
        passes = [evidence for evidence in ledger.checks if command in evidence.declared]
        needed = f"The project's `done` needs {quote(command)}, which"
        if not passes:
            return _unproven(f"{needed} has not been seen to pass.")
        if not any(checks.is_current(ledger, evidence) for evidence in passes):
            return _unproven(
                f"{needed} has not passed since {name_change_since(session, passes[-1])} changed."
            )
    return SessionVerdict(Trust.PROVEN, "The project's `done` checks passed on the present code.")


def _by_tests(session: Session, test_files: Sequence[str]) -> SessionVerdict:
    ledger = session.ledger
    runs, passes = checks.of_kind(ledger, CheckKind.TEST), test_passes(ledger)
    if not runs:
        return _unproven("No test has run.")
    if not passes:
        current = [evidence for evidence in runs if checks.is_current(ledger, evidence)]
        if not current:
            return _unproven(f"No test has run since {name_change_since(session, runs[0])} changed.")
        if current[0].status is Status.FAILED:
            return _unproven(f"{quote(current[0].command, 70)} did not pass.")
        return _unproven(f"The result of {quote(current[0].command, 70)} could not be read.")
    narrow = how_narrow(passes, test_files)
    if missed := untested(session, passes):
        name = quote(relative(missed[0], session.project))
        return _unproven(
            f"The evidence is too narrow: {narrow or 'some tests'} ran, and none is about {name}."
        )
    reason = f"{quote(passes[0].command, 70)} passed on the present code"
    if passes[0].proved:
        reason += " when MetaYGN ran it"
    if passes[0].failures:
        reason += f", but for {counted(len(passes[0].failures), 'failure')} from before the work"
    if narrow:
        reason += f" ({narrow})"
    return SessionVerdict(Trust.PROVEN, reason + ".")


def _reaches(evidence: Evidence, path: str) -> bool:
    """By place or by name: `pay/` and `test_fee.py` are both about `pay/fee.py`."""
    if path in evidence.fixed_by:
        return True
    scope = evidence.scope
    names = [each.removeprefix(BY_NAME) for each in scope.filters]
    for root in breadth.roots(scope):
        is_by_name = share_a_topic([path], [root, root.replace(".", "/"), *names])
        if is_by_name or (_holds(root, path) and not breadth.is_filtered(scope)):
            return True
        # In Go and the like, the tests of a package are named after none of its files.
        if posixpath.dirname(path) == root:
            return True
    return False


def _holds(root: str, path: str) -> bool:
    return not root or is_within(path, root) or path.startswith(f"{root}.")
