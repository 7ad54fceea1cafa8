"""The latest check of each kind, and whether it still speaks for the code."""

import re
from collections.abc import Iterable, Sequence

from metaygn_daemon.checks.arguments import VARIANT
from metaygn_daemon.checks.coverage import never_started
from metaygn_daemon.model.checks import Check, CheckKind, Scope, Status
from metaygn_daemon.model.session import Evidence, Ledger, Task
from metaygn_daemon.model.text import one_line
from metaygn_daemon.session import episodes

COMMAND_CHARACTERS = 200
_RUNS_EVERYTHING = re.compile(r" (?:all|checks?|ci|pre-?commit|validate|verify)$")
_WHOLE_PARTS = ("only ", "task ", VARIANT)  # filters that choose a package or a suite, and run all of it


def is_current(ledger: Ledger, evidence: Evidence) -> bool:
    """Whether no code has changed since the check ran. Nothing else decides that."""
    return evidence.edit >= ledger.last_code_edit


def current(ledger: Ledger) -> dict[CheckKind, Evidence]:
    return {kind: evidence for kind, evidence in ledger.evidence.items() if is_current(ledger, evidence)}


def record(ledger: Ledger, task: Task, command: str, checks: Sequence[Check], closed: set[CheckKind]) -> None:
    """Enter the checks of one command line. `closed` has the kinds of the episodes that they closed."""
    # A failure is entered last, so that it stands where one line ran two checks of a kind.
    for check in sorted(checks, key=lambda check: check.status is Status.FAILED):
        if _adds_nothing(check, ledger):
            continue
        if check.status is Status.PASSED:
            still_open = {episode.last_check.kind for episode in task.episodes}
            doubt_failures(ledger, (closed - still_open) | _probably_included(ledger, check))
        if check.status is not Status.FAILED:
            episodes.doubt_included(task, check)
        narrowed = _is_narrowed(check.scope) and not _has_full_pass(ledger, check.kind)
        evidence = Evidence(
            status=check.status,
            command=one_line(command, COMMAND_CHARACTERS),
            edit=ledger.edit_count,
            narrowed=narrowed,
            passed_count=check.passed_count,
        )
        if check.failures:
            evidence.failing = check.failures[0].subject
        _set_latest(ledger, check.kind, evidence)


def record_indirect_run(ledger: Ledger, task: Task, command: str, kinds: Iterable[CheckKind]) -> None:
    """Checks that ran where we cannot read them, such as in a subagent or in the background."""
    for kind in kinds:
        episodes.doubt_kind(task, kind)
        if not _has_full_pass(ledger, kind):
            shown = one_line(command, COMMAND_CHARACTERS)
            evidence = Evidence(status=Status.UNKNOWN, command=shown, edit=ledger.edit_count, secondhand=True)
            _set_latest(ledger, kind, evidence)


def doubt_failures(ledger: Ledger, kinds: Iterable[CheckKind] = CheckKind) -> None:
    """Mark failed checks as unknown."""
    for kind in kinds:
        evidence = ledger.evidence.get(kind)
        if evidence and evidence.status is Status.FAILED:
            evidence.status = Status.UNKNOWN
            evidence.secondhand = True


def mark_baselines(ledger: Ledger, task: Task) -> None:
    """Note of each kind whether all that fails in it failed before the work."""
    for kind, evidence in ledger.evidence.items():
        failing = [red for episode in task.episodes if episode.last_check.kind is kind for red in episode.red]
        if failing:
            evidence.baseline = all(red.baseline for red in failing)


def set_stashed(ledger: Ledger, *, stashed: bool) -> None:
    ledger.stashed = stashed


def _set_latest(ledger: Ledger, kind: CheckKind, evidence: Evidence) -> None:
    ledger.evidence.pop(kind, None)  # so that the most recent comes last
    ledger.evidence[kind] = evidence


def _adds_nothing(check: Check, ledger: Ledger) -> bool:
    if check.status is Status.UNKNOWN and check.passed_count == 0:
        return True
    # A mistyped command takes nothing from a pass on the same code.
    mistyped = bool(check.failures) and all(map(never_started, check.failures))
    return mistyped and _has_full_pass(ledger, check.kind)


def _probably_included(ledger: Ledger, passed: Check) -> set[CheckKind]:
    """Stale checks that this one may include: a build checks types, and `make check` may do anything."""
    kinds = set()
    if _RUNS_EVERYTHING.search(passed.scope.runner):
        kinds = {CheckKind.BUILD, CheckKind.TYPECHECK, CheckKind.LINT}
    elif passed.kind is CheckKind.BUILD:
        kinds = {CheckKind.TYPECHECK}
    return kinds - current(ledger).keys()


def _is_narrowed(scope: Scope) -> bool:
    return any(not each.startswith(_WHOLE_PARTS) for each in scope.filters)


def _has_full_pass(ledger: Ledger, kind: CheckKind) -> bool:
    evidence = ledger.evidence.get(kind)
    if evidence is None or evidence.status is not Status.PASSED:
        return False
    return not evidence.narrowed and is_current(ledger, evidence)
