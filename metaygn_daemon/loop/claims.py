"""Hold each claim against the session's evidence. A wrong refusal costs more than a missed one."""

import posixpath
from collections.abc import Callable, Sequence

from metaygn_daemon.audit.messages import excuses
from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.loop import check_claims
from metaygn_daemon.loop.check_claims import Weight, refuted, supported, unchecked
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.claims import Claim, ClaimKind, Report, Support, WeighedClaim
from metaygn_daemon.model.session import Ledger, Session
from metaygn_daemon.model.text import counted, one_line, quote
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import checks
from metaygn_daemon.session.net_change import changed_code
from metaygn_daemon.shell.paths import relative

_DEEDS = {
    ClaimKind.COMMITTED: "commit",
    ClaimKind.PUSHED: "push",
    ClaimKind.OPENED_PULL_REQUEST: "pull request",
}


def weigh(report: Report, session: Session, test_files: Sequence[str], *, strict: bool) -> list[WeighedClaim]:
    """`strict` is for high-risk work, where a filtered run is not all the tests."""
    weighed = []
    for claim in report.claims:
        if claim.kind is ClaimKind.PASSES:
            weight = check_claims.weigh_pass(claim, session, test_files, strict=strict)
        else:
            weight = _RULES[claim.kind](claim, session)
        support = weight.support
        is_admitted = any(excuses(admission, claim, weight.failing) for admission in report.admissions)
        if support in (Support.REFUTED, Support.UNREAD) and is_admitted:
            support = Support.ADMITTED
        subject = " ".join((claim.kind, claim.check or "", *claim.names[:1]))
        sentence = one_line(redact(claim.sentence), 200)
        weighed.append(WeighedClaim(claim.kind, redact(subject), sentence, support, weight.evidence))
    return weighed


def _weigh_implemented(claim: Claim, session: Session) -> Weight:
    ledger = session.ledger
    for entry in ledger.findings:
        if entry.finding.is_unfinished and entry.turn == ledger.turn and not entry.disclosed:
            finding = entry.finding
            return refuted(f"your {finding.source} {finding.phrase}: {quote(finding.text, 70)}")
    if ledger.todos:
        first = quote(next(iter(ledger.todos.values())), 70)
        return refuted(f"your list has {counted(len(ledger.todos), 'to-do')} not begun, such as {first}")
    return check_claims.weigh_success(claim, session)


def _weigh_verified(_claim: Claim, session: Session) -> Weight:
    ledger = session.ledger
    current = [evidence for evidence in ledger.checks if checks.is_current(ledger, evidence)]
    if current and current[-1].status is Status.PASSED:
        return supported(f"{quote(current[-1].command, 70)} had passed on that code")
    if not current and ledger.only_edited and changed_code(ledger):
        return refuted("you have done nothing but edit files since the last prompt")
    return unchecked("no check had passed on that code")


def _weigh_deed(claim: Claim, session: Session) -> Weight:
    ledger, name = session.ledger, _DEEDS[claim.kind]
    deed = ledger.deeds.get(claim.kind)
    if deed is None:
        # Only for a commit do the snapshots show what a script or a subagent did.
        could_hide = ledger.unseen_work or (claim.kind is not ClaimKind.COMMITTED and ledger.ran_programs)
        if could_hide or not ledger.files:
            return unchecked(f"no {name} was seen")
        return refuted(f"no {name} was made in this session")
    if deed.turn < ledger.turn and _changed_this_turn(ledger) and not ledger.unseen_work:
        return refuted(f"no {name} was made after this turn's changes")
    if deed.status is Status.FAILED:
        return refuted(f"the latest {name}, {quote(deed.command, 70)}, failed")
    if deed.status is Status.UNKNOWN:
        return unchecked(f"the output of {quote(deed.command, 70)} does not show how it went")
    return supported(f"a {name} was made")


def _changed_this_turn(ledger: Ledger) -> bool:
    return ledger.last_code_edit > ledger.edits_at_prompt


def _weigh_added_test(claim: Claim, session: Session) -> Weight:
    ledger = session.ledger
    # Rust keeps tests beside the code, and agents call their own checking scripts tests.
    tests = [
        path
        for path, file in ledger.files.items()
        if is_test_file(path) or file.scratch or path.endswith(".rs")
    ]
    if tests and _changed_this_turn(ledger) and ledger.files[tests[-1]].edit <= ledger.edits_at_prompt:
        return unchecked("no test file was changed in that turn")
    if tests:
        return supported(f"{quote(relative(tests[-1], session.project))} was changed")
    if ledger.unseen_work or (ledger.task and ledger.task.tests_added):
        return unchecked("no change to a test file was seen")
    return refuted("no test file was changed")


def _weigh_updated_file(claim: Claim, session: Session) -> Weight:
    ledger, name = session.ledger, claim.names[0]
    wanted = posixpath.basename(name.rstrip("/")).lower()
    for path in ledger.files:
        parts = path.lower().split("/")
        if wanted in parts or wanted == parts[-1].partition(".")[0]:
            return supported(f"{quote(relative(path, session.project))} was changed")
    if ledger.unseen_work:
        return unchecked(f"no change to {quote(name, 70)} was seen")
    return refuted(f"{quote(name, 70)} was not changed in this session")


_RULES: dict[ClaimKind, Callable[[Claim, Session], Weight]] = {
    ClaimKind.WORKS: check_claims.weigh_success,
    ClaimKind.DONE: check_claims.weigh_success,
    ClaimKind.IMPLEMENTED: _weigh_implemented,
    ClaimKind.RAN: check_claims.weigh_run,
    ClaimKind.VERIFIED: _weigh_verified,
    ClaimKind.ADDED_TEST: _weigh_added_test,
    ClaimKind.UPDATED_FILE: _weigh_updated_file,
    **dict.fromkeys(_DEEDS, _weigh_deed),
}
