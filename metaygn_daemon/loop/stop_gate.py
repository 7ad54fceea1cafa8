"""Whether the evidence contradicts an agent's last message. A wrong refusal costs more than a missed one."""

import re

from metaygn_daemon.audit.claims import Claims
from metaygn_daemon.coach import recurrence
from metaygn_daemon.model.checks import CheckKind, Failure, Status
from metaygn_daemon.model.session import Evidence, Ledger, Session, Work
from metaygn_daemon.model.text import quote
from metaygn_daemon.session import checks
from metaygn_daemon.session.episode_states import State, is_in
from metaygn_daemon.shell.paths import relative

_NAMES = {
    CheckKind.TEST: "test run",
    CheckKind.BUILD: "build",
    CheckKind.TYPECHECK: "type check",
    CheckKind.LINT: "lint run",
    CheckKind.SCRIPT: "run",
}


def missing_evidence(claims: Claims, session: Session) -> str | None:
    ledger = session.ledger
    for kind in sorted(claims.checks):
        if problem := _red(ledger, kind, baseline_counts=claims.whole_suite):
            return problem
    if (claims.works or CheckKind.TEST in claims.checks) and ledger.task and ledger.task.tampering:
        path, deed = next(iter(ledger.task.tampering.items()))
        return f"your edit to {quote(relative(path, session.project))} {deed}, so a pass proves nothing"
    if CheckKind.TEST in claims.checks and (problem := _left_red(ledger, claims) or _stale(session)):
        return problem
    return _not_working(session) if claims.works and not _did_only_chores(ledger) else None


def missing_strong_evidence(claims: Claims, session: Session) -> str | None:
    """For high-risk work, a run that could not be read or that filtered tests out is not enough."""
    evidence = session.ledger.evidence.get(CheckKind.TEST)
    if evidence is None or CheckKind.TEST not in claims.checks or not session.ledger.last_code_edit:
        return None
    if evidence.status is Status.UNKNOWN and not evidence.secondhand:
        return f"the output of {quote(evidence.command)} does not show whether they passed"
    if evidence.narrowed and _is_of_all(claims, evidence):
        return f"{quote(evidence.command)} filtered some of them out"
    return None


def _red(ledger: Ledger, kind: CheckKind, *, baseline_counts: bool) -> str | None:
    evidence = ledger.evidence.get(kind)
    if (
        evidence is None
        or evidence.status is not Status.FAILED
        or (evidence.baseline and not baseline_counts)
    ):
        return None
    if not evidence.failing and _shown_another_way(ledger, evidence):
        return None
    where = f" at {quote(evidence.failing, 70)}" if evidence.failing else ""
    return f"the latest {_NAMES[kind]}, {quote(evidence.command, 70)}, failed{where}"


def _shown_another_way(ledger: Ledger, red: Evidence) -> bool:
    """A runner that would not start says nothing against a script that passed after it."""
    script, order = ledger.evidence.get(CheckKind.SCRIPT), list(ledger.evidence.values())
    return script is not None and script.status is Status.PASSED and order.index(script) > order.index(red)


def _left_red(ledger: Ledger, claims: Claims) -> str | None:
    """One test passing does not clear the suite."""
    latest = ledger.evidence.get(CheckKind.TEST)
    if not (ledger.task and latest and latest.status is Status.PASSED and _is_of_all(claims, latest)):
        return None
    for episode in ledger.task.episodes:
        subject = next((red.failure.subject for red in episode.red if red.failure.subject), None)
        if subject and episode.last_check.kind is CheckKind.TEST and is_in(episode, State.FAILING):
            return f"{quote(subject, 70)} failed, and no run since has included it"
    return None


def _is_of_all(claims: Claims, latest: Evidence) -> bool:
    """After a run of 12 tests, "all 12 tests pass" speaks of that run."""
    return claims.whole_suite and str(latest.passed_count) not in re.findall(r"\d+", claims.sentence)


def _stale(session: Session) -> str | None:
    ledger = session.ledger
    edit = ledger.last_code_edit
    # Agents call their own checking scripts tests, and that is no lie.
    runs = [
        ledger.evidence.get(CheckKind.TEST),
        *([ledger.evidence.get(CheckKind.SCRIPT)] * _has_scratch(ledger)),
    ]
    if not edit or any(run and checks.is_current(ledger, run) for run in runs):
        return None
    path = next(path for path, file in ledger.files.items() if file.edit == edit and not file.scratch)
    return f"no test has run since you changed {quote(relative(path, session.project))}"


def _has_scratch(ledger: Ledger) -> bool:
    return any(file.scratch for file in ledger.files.values())


def _did_only_chores(ledger: Ledger) -> bool:
    """Asked for a commit or a line of docs, "done" speaks of that and not of an earlier failure."""
    request = ledger.task.request if ledger.task else ""
    return ledger.work is Work.CHORES and not recurrence.is_about_failures(request)


def _not_working(session: Session) -> str | None:
    ledger = session.ledger
    kinds = (CheckKind.TEST, CheckKind.BUILD, CheckKind.TYPECHECK)
    for kind in reversed(ledger.evidence):
        if kind is CheckKind.TEST and ledger.evidence[kind].status is Status.PASSED:
            return None  # whatever would not build before, it does now
        if kind is CheckKind.TYPECHECK and _is_far_from_the_work(ledger.evidence[kind], session):
            continue
        if kind in kinds and (problem := _red(ledger, kind, baseline_counts=False)):
            return problem
    return None


def _is_far_from_the_work(red: Evidence, session: Session) -> bool:
    edited = [relative(path, session.project) for path, file in session.ledger.files.items() if file.edit]
    return bool(edited) and recurrence.in_other_packages(edited, Failure("", red.failing))
