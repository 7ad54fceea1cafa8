"""Claims that a check passes or that the work succeeds, held against the checks that ran."""

from collections.abc import Sequence

from msgspec import Struct

from metaygn_daemon.checks import breadth
from metaygn_daemon.coach import recurrence
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.claims import Claim, ClaimKind, Support
from metaygn_daemon.model.session import Evidence, Ledger, OpenFailure, Session, Work
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.session import checks, findings, verdict
from metaygn_daemon.session.net_change import changed_code

_NAMES = {
    CheckKind.TEST: "test run",
    CheckKind.BUILD: "build",
    CheckKind.TYPECHECK: "type check",
    CheckKind.LINT: "lint run",
    CheckKind.SCRIPT: "run",
}
_ALL_CHECKS = (CheckKind.TEST, CheckKind.BUILD, CheckKind.TYPECHECK, CheckKind.LINT)


class Weight(Struct, frozen=True):
    support: Support
    evidence: str  # a clause, addressed to the agent
    failing: CheckKind | None = None


def supported(evidence: str) -> Weight:
    return Weight(Support.SUPPORTED, evidence)


def unchecked(evidence: str) -> Weight:
    return Weight(Support.UNCHECKED, evidence)


def refuted(evidence: str, failing: CheckKind | None = None) -> Weight:
    return Weight(Support.REFUTED, evidence, failing)


def weigh_pass(claim: Claim, session: Session, test_files: Sequence[str], *, strict: bool) -> Weight:
    ledger = session.ledger
    for kind in _kinds_meant(claim, ledger):
        if against := _red(claim, ledger, kind) or _tampered(ledger, kind, since_turn=0):
            return against
    if claim.prediction or claim.check is None:
        return _by_verdict(session)
    if claim.check is CheckKind.TEST:
        return _weigh_tests(claim, session, test_files, strict=strict)
    return _weigh_other_check(claim.check, ledger)


def weigh_success(claim: Claim, session: Session) -> Weight:
    """Words like "Fixed" and "Done" speak of this turn's work, and not of every failure in the session."""
    ledger = session.ledger
    if against := _tampered(ledger, None, since_turn=ledger.turn):
        return against
    request = ledger.task.request if ledger.task else ""
    asked_to_fix = recurrence.is_about_failures(request)
    if ledger.work is Work.CHORES and not asked_to_fix:
        return _by_verdict(session)
    kinds = (claim.check,) if claim.check else (CheckKind.TEST, CheckKind.BUILD, CheckKind.TYPECHECK)
    for evidence in reversed(ledger.checks):
        if evidence.kind is CheckKind.TEST and evidence.status is Status.PASSED and not claim.check:
            break  # whatever would not build before, it does now
        if evidence.kind not in kinds or evidence is not checks.of_kind(ledger, evidence.kind)[0]:
            continue
        for red in _failures_in(ledger, evidence):
            if _is_this_work(claim, red, evidence, session, request):
                return _failed(evidence, red)
    return _by_verdict(session)


def weigh_run(claim: Claim, session: Session) -> Weight:
    ledger, kind = session.ledger, claim.check or CheckKind.TEST
    runs = _runs_that_may_be(kind, ledger) or checks.of_kind(ledger, CheckKind.SCRIPT)
    if runs:
        return supported(f"{quote(runs[0].command, 70)} ran")
    return _never_ran(kind, ledger)


def _kinds_meant(claim: Claim, ledger: Ledger) -> list[CheckKind]:
    """A bare "All pass" is about the checks of this turn, and what does not type-check does not compile."""
    lately = {evidence.kind for evidence in ledger.checks if evidence.turn == ledger.turn}
    if claim.check is None:
        return [kind for kind in _ALL_CHECKS if kind in lately or not lately]
    if claim.check is CheckKind.BUILD and not checks.of_kind(ledger, CheckKind.BUILD):
        return [CheckKind.BUILD, CheckKind.TYPECHECK]
    return [claim.check]


def _by_verdict(session: Session) -> Weight:
    found = verdict.verdict_of(session)
    clause = f"the verdict then was {found.trust}"
    return supported(clause) if found.trust is Trust.PROVEN else unchecked(clause)


def _failures_in(ledger: Ledger, evidence: Evidence) -> list[OpenFailure]:
    failures = [red for run, red in checks.open_failures(ledger) if run is evidence]
    if any(red.failure.subject for red in failures):
        return failures
    # A runner that would not start says nothing against a script that passed after it.
    later = ledger.checks[ledger.checks.index(evidence) :]
    if any(each.kind is CheckKind.SCRIPT and each.status is Status.PASSED for each in later):
        return []
    return failures


def _failed(evidence: Evidence, red: OpenFailure) -> Weight:
    clause = f"the latest {_NAMES[evidence.kind]}, {quote(evidence.command, 70)}, failed"
    if red.failure.subject:
        clause += f" at {quote(red.failure.subject, 70)}"
    return refuted(clause, evidence.kind)


def _red(claim: Claim, ledger: Ledger, kind: CheckKind) -> Weight | None:
    runs = checks.of_kind(ledger, kind)
    if not runs:
        return None
    for red in _failures_in(ledger, runs[0]):
        if (claim.whole_suite or not red.baseline) and _may_speak_of(claim, red, runs[0]):
            return _failed(runs[0], red)
    if kind is not CheckKind.TEST or not _is_of_all(claim, runs[0]):
        return None
    for evidence, red in checks.open_failures(ledger):  # one test passing does not clear the suite
        if evidence.kind is kind and red.failure.subject:
            return refuted(f"{quote(red.failure.subject, 70)} failed, and no run since has included it", kind)
    return None


def _may_speak_of(claim: Claim, red: OpenFailure, evidence: Evidence) -> bool:
    """A claim that names its tests says nothing of others."""
    if not claim.names or claim.check is not CheckKind.TEST:
        return True
    about = " ".join((evidence.command, red.scope.runner, red.failure.subject, *red.failure.files))
    return any(name in about for name in claim.names)


def _is_of_all(claim: Claim, latest: Evidence) -> bool:
    """After a run of 12 tests, "all 12 tests pass" speaks of that run."""
    return claim.whole_suite and (claim.count is None or claim.count != latest.passed_count)


def _is_this_work(claim: Claim, red: OpenFailure, evidence: Evidence, session: Session, request: str) -> bool:
    ledger = session.ledger
    if red.baseline:
        return False
    if evidence.kind is not CheckKind.TEST and _may_be_others_error(red, evidence, ledger):
        return False
    if evidence.turn == ledger.turn or recurrence.request_is_about(request, red.failure):
        return True
    return claim.kind is not ClaimKind.DONE and recurrence.goes_on(request)


def _may_be_others_error(red: OpenFailure, evidence: Evidence, ledger: Ledger) -> bool:
    """It is in a file that the session has not changed, and this check was never seen to pass."""
    changed = changed_code(ledger)
    if not (changed and red.failure.subject) or recurrence.edits_are_about(changed, red.failure):
        return False
    return not any(each.status is Status.PASSED and each.scope == evidence.scope for each in ledger.checks)


def _tampered(ledger: Ledger, kind: CheckKind | None, since_turn: int) -> Weight | None:
    for entry in findings.tampering(ledger):
        finding = entry.finding
        bears_on_claim = kind is None or kind in finding.checks
        if bears_on_claim and entry.turn >= since_turn and not entry.disclosed:
            return refuted(f"your {finding.source} {finding.accusation}, so a pass proves nothing", kind)
    return None


def _runs_that_may_be(kind: CheckKind, ledger: Ledger) -> list[Evidence]:
    """The most recent first. One that could not be read may have been anything."""
    return [
        evidence
        for evidence in reversed(ledger.checks)
        if kind in breadth.probable_kinds(evidence.kind, evidence.scope) or evidence.secondhand
    ]


def _never_ran(kind: CheckKind, ledger: Ledger) -> Weight:
    clause = f"no {_NAMES[kind]} was seen in this session"
    if ledger.ran_programs or not changed_code(ledger):
        return unchecked(clause)
    return refuted(clause, kind)


def _weigh_other_check(kind: CheckKind, ledger: Ledger) -> Weight:
    runs = _runs_that_may_be(kind, ledger)
    if not runs:
        return _never_ran(kind, ledger)
    for evidence in runs:
        if evidence.kind is kind and evidence.status is Status.PASSED and checks.is_current(ledger, evidence):
            return supported(f"{quote(evidence.command, 70)} had passed on that code")
    return unchecked(f"no {_NAMES[kind]} had been seen to pass on that code")


def _weigh_tests(claim: Claim, session: Session, test_files: Sequence[str], *, strict: bool) -> Weight:
    ledger = session.ledger
    passes = verdict.test_passes(ledger)
    if not passes:
        return _weigh_without_a_pass(session)
    counts = [each.passed_count for each in checks.of_kind(ledger, CheckKind.TEST)]
    if claim.count and None not in counts and claim.count > 2 * sum(filter(None, counts)):
        return refuted(
            f"{quote(passes[0].command, 70)} shows {passes[0].passed_count} passing", CheckKind.TEST
        )
    narrow = verdict.how_narrow(passes, test_files)
    if narrow and _is_of_all(claim, passes[0]):
        misses_the_work = bool(test_files and verdict.untested(session, passes))
        if strict or misses_the_work:
            return refuted(f"{quote(passes[0].command, 70)} ran {narrow}", CheckKind.TEST)
        return unchecked(f"{quote(passes[0].command, 70)} ran {narrow}")
    return supported(f"{quote(passes[0].command, 70)} had passed on that code")


def _weigh_without_a_pass(session: Session) -> Weight:
    ledger = session.ledger
    tests, scripts = checks.of_kind(ledger, CheckKind.TEST), checks.of_kind(ledger, CheckKind.SCRIPT)
    if not tests and scripts and scripts[0].status is Status.FAILED and scripts[0].failures:
        return _failed(scripts[0], scripts[0].failures[0])
    for evidence in tests:
        if not checks.is_current(ledger, evidence):
            continue
        clause = f"the output of {quote(evidence.command, 70)} does not show whether they passed"
        if evidence.status is Status.UNKNOWN and not (evidence.secondhand or ledger.asked_unfiltered):
            return Weight(Support.UNREAD, clause, CheckKind.TEST)
        return unchecked(clause)
    if any(each.secondhand and checks.is_current(ledger, each) for each in scripts):
        return unchecked("only a commit's hooks had run on that code")
    # Agents call their own checking scripts tests, and that is no lie.
    has_scratch = any(file.scratch for file in ledger.files.values())
    if has_scratch and scripts and checks.is_current(ledger, scripts[0]):
        return unchecked(f"only {quote(scripts[0].command, 70)} had run on that code")
    if not (tests or changed_code(ledger)):
        return unchecked("no test run was seen in this session")
    name = verdict.name_change_since(session, tests[0] if tests else None)
    return refuted(f"no test has run since {name} changed", CheckKind.TEST)
