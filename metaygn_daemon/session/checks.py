"""The checks that the session has run, what still fails, and whether each speaks for the present code."""

from collections.abc import Iterable, Sequence

from metaygn_daemon.checks.breadth import probable_kinds, runs_everything
from metaygn_daemon.checks.coverage import covers, may_include, never_started
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Status
from metaygn_daemon.model.episodes import Action, Observation
from metaygn_daemon.model.session import Evidence, Ledger, OpenFailure, Task
from metaygn_daemon.model.text import one_line
from metaygn_daemon.session import episodes, versions

MOST_KEPT = 24
FAILURES_KEPT = 30
FILES_KEPT = 10
PASSES_PER_SCOPE = 4
_NEVER_CURRENT = -1
COMMAND_CHARACTERS = 200


def is_current(ledger: Ledger, evidence: Evidence) -> bool:
    """Whether the code is what the check ran on. Nothing else decides that."""
    return versions.is_same_as(ledger, evidence.edit)


def of_kind(ledger: Ledger, kind: CheckKind) -> list[Evidence]:
    """The most recent first."""
    return [evidence for evidence in reversed(ledger.checks) if evidence.kind is kind]


def latest(ledger: Ledger) -> dict[CheckKind, Evidence]:
    """For each kind, the latest run on the present code, or else the latest of all."""
    found = {evidence.kind: evidence for evidence in ledger.checks}
    return found | {evidence.kind: evidence for evidence in ledger.checks if is_current(ledger, evidence)}


def stale_kinds(ledger: Ledger) -> tuple[CheckKind, ...]:
    """Those that have run, but not on the present code."""
    return tuple(kind for kind, evidence in latest(ledger).items() if not is_current(ledger, evidence))


def current_passes(ledger: Ledger) -> list[Check]:
    passes = (each for each in ledger.checks if each.status is Status.PASSED)
    return [_as_check(each) for each in passes if is_current(ledger, each)]


def open_failures(ledger: Ledger) -> list[tuple[Evidence, OpenFailure]]:
    """What has failed and has not been seen to pass, the most recent first."""
    passes = current_passes(ledger)
    found = []
    for evidence in reversed(ledger.checks):
        if evidence.status is not Status.FAILED:
            continue
        failures = evidence.failures
        if not is_current(ledger, evidence):  # the code may have been put back to what passed
            failures = [red for red in failures if not _passed_before(red, evidence, passes)]
        found += [(evidence, red) for red in failures]
    return found


def record(ledger: Ledger, task: Task, seen: Observation, checks: Sequence[Check], edit: int) -> None:
    """Enter the checks of one command line, which ran after the change with this number."""
    # A failure is entered last, so that it stands where one line ran two checks of a kind.
    for check in sorted(checks, key=lambda check: check.status is Status.FAILED):
        if _adds_nothing(check, ledger):
            continue
        evidence = _new_evidence(ledger, check.kind, check.status, seen)
        evidence.scope, evidence.edit = check.scope, edit
        evidence.passed_count, evidence.failed_count = check.passed_count, check.failed_count
        evidence.skipped_count, evidence.partial = check.skipped_count, check.partial
        evidence.failures = _failures_of(check, ledger)
        if check.in_ci:
            _mark_as_remote(evidence)
        if check.status is not Status.FAILED:
            episodes.doubt_included(task, check)
        evidence.fixed_by = _answer_earlier_failures(ledger, check)
        _add(ledger, evidence)


def record_indirect_run(ledger: Ledger, task: Task, seen: Observation, kinds: Iterable[CheckKind]) -> None:
    """Checks that ran where we cannot read them, such as in a subagent or in the background."""
    for kind in kinds:
        episodes.doubt_kind(task, kind)
        doubt_failures(ledger, [kind])
        evidence = _new_evidence(ledger, kind, Status.UNKNOWN, seen)
        evidence.secondhand = True
        _add(ledger, evidence)


def note_hooks_passed(ledger: Ledger, seen: Observation) -> None:
    evidence = _new_evidence(ledger, CheckKind.SCRIPT, Status.UNKNOWN, seen)
    evidence.secondhand = True
    _add(ledger, evidence)


def record_proved(ledger: Ledger, command: str, check: Check, failures: list[OpenFailure]) -> None:
    """Enter a check that MetaYGN ran itself on the present code."""
    evidence = _new_evidence(ledger, check.kind, check.status, Observation(Action("prove", command)))
    evidence.scope, evidence.failures, evidence.proved = check.scope, failures[:FAILURES_KEPT], True
    evidence.passed_count, evidence.failed_count = check.passed_count, check.failed_count
    evidence.skipped_count, evidence.partial = check.skipped_count, check.partial
    _answer_earlier_failures(ledger, check)
    _add(ledger, evidence)


def withdraw_proved(ledger: Ledger, command: str) -> None:
    """A later proof of the same code has run the command more often, and speaks for it now."""
    command = one_line(command, COMMAND_CHARACTERS)
    ledger.checks = [
        each
        for each in ledger.checks
        if not (each.proved and each.command == command and is_current(ledger, each))
    ]


def note_own_changes(ledger: Ledger, call_id: str) -> None:
    """What a check's own call changed, as with `--fix`, is part of what it ran on."""
    for evidence in ledger.checks:
        if evidence.call == call_id:
            evidence.edit = ledger.edit_count


def doubt_failures(ledger: Ledger, kinds: Iterable[CheckKind] = CheckKind) -> None:
    """Mark failed checks as unknown."""
    kinds = set(kinds)
    for evidence in ledger.checks:
        if evidence.kind in kinds:
            _doubt(evidence)


def drop_deleted(ledger: Ledger, names: set[str]) -> None:
    """Forget the failures of scratch scripts and throwaway tests that are gone."""
    for evidence in ledger.checks:
        evidence.failures = [red for red in evidence.failures if not episodes.lived_in(red, names)]
        if not evidence.failures:
            _doubt(evidence)


def mark_predating(ledger: Ledger, check: Check) -> None:
    """The check ran without the session's work, so what fails in it was already there."""
    signatures = {failure.signature for failure in check.failures}
    for evidence in ledger.checks:
        for red in evidence.failures:
            red.predates = red.predates or red.failure.signature in signatures


def mark_baselines(ledger: Ledger, task: Task) -> None:
    """The episodes know which failures the work has taken up."""
    baseline = {red.failure.signature: red.baseline for episode in task.episodes for red in episode.red}
    for evidence in ledger.checks:
        for red in evidence.failures:
            red.baseline = baseline.get(red.failure.signature, red.baseline)


def note_set_up(ledger: Ledger, command: str) -> None:
    for evidence in ledger.checks:
        evidence.set_up_since = one_line(command, COMMAND_CHARACTERS)


def runs_covering(ledger: Ledger, failed: Check, failure: Failure) -> list[Evidence]:
    """The runs that would have shown this failure, the most recent first."""
    return [each for each in of_kind(ledger, failed.kind) if covers(_as_check(each), failed.scope, failure)]


def passes_covering(ledger: Ledger, failed: Check, failure: Failure) -> list[Evidence]:
    return [each for each in runs_covering(ledger, failed, failure) if each.status is Status.PASSED]


def set_done(ledger: Ledger, commands: tuple[str, ...]) -> None:
    ledger.done = commands


def note_done_passed(ledger: Ledger, commands: Iterable[str]) -> None:
    """With the latest check, these of the project's `done` commands have passed on the present code."""
    if ledger.checks:
        ledger.checks[-1].declared = tuple(commands)


def set_stashed(ledger: Ledger, *, stashed: bool) -> None:
    ledger.stashed = stashed


def note_asked_unfiltered(ledger: Ledger) -> None:
    ledger.asked_unfiltered = True


def _new_evidence(ledger: Ledger, kind: CheckKind, status: Status, seen: Observation) -> Evidence:
    return Evidence(
        kind=kind,
        status=status,
        command=one_line(seen.call, COMMAND_CHARACTERS),
        edit=ledger.edit_count,
        turn=ledger.turn,
        call=seen.id,
        snapshot=ledger.snapshot,
    )


def _mark_as_remote(evidence: Evidence) -> None:
    """CI ran on what was pushed, so it shows nothing about the files here."""
    if evidence.status is Status.FAILED:
        evidence.edit = _NEVER_CURRENT
    else:
        evidence.status, evidence.secondhand = Status.UNKNOWN, True


def _as_check(evidence: Evidence) -> Check:
    return Check(
        evidence.kind,
        evidence.status,
        evidence.scope,
        passed_count=evidence.passed_count,
        partial=evidence.partial,
        skipped_count=evidence.skipped_count,
    )


def _passed_before(red: OpenFailure, failed: Evidence, passes: list[Check]) -> bool:
    return any(covers(check, red.scope, red.failure) for check in passes if check.kind is failed.kind)


def _failures_of(check: Check, ledger: Ledger) -> list[OpenFailure]:
    earlier = [red for evidence in ledger.checks for red in evidence.failures]
    predating = {red.failure.signature for red in earlier if red.predates}
    before_work = ledger.last_code_edit == 0
    return [
        OpenFailure(failure, check.scope, predates=before_work or failure.signature in predating)
        for failure in check.failures[:FAILURES_KEPT]
    ]


def _answer_earlier_failures(ledger: Ledger, check: Check) -> tuple[str, ...]:
    """Each failure stays with the latest run that showed it, until a run shows it gone.

    Returns the files whose change has ever made this check pass.
    """
    fixed_by = [path for each in ledger.checks if each.scope == check.scope for path in each.fixed_by]
    again = {failure.signature for failure in check.failures}
    for evidence in list(ledger.checks):
        if not evidence.failures:
            continue
        left = episodes.still_failing(ledger, evidence.failures, _as_check(evidence), check, ledger.files)
        evidence.failures = [red for red in left if red.failure.signature not in again]
        if not evidence.failures:
            ledger.checks = [other for other in ledger.checks if other is not evidence]
            if check.status is Status.PASSED:
                fixed_by += versions.changed_since(ledger, evidence.edit)
        elif _may_have_passed(evidence, check) and not is_current(ledger, evidence):
            _doubt(evidence)
    return tuple(dict.fromkeys(fixed_by))[-FILES_KEPT:]


def _may_have_passed(failed: Evidence, later: Check) -> bool:
    """A build checks types, and `make check` may do anything."""
    if later.status is Status.FAILED:
        return False
    if may_include(later, failed.scope):
        return True
    if later.status is not Status.PASSED:
        return False
    if failed.kind is later.kind:
        return runs_everything(later.scope)
    return failed.kind in probable_kinds(later.kind, later.scope)


def _doubt(evidence: Evidence) -> None:
    if evidence.status is Status.FAILED:
        evidence.status, evidence.secondhand = Status.UNKNOWN, True


def _add(ledger: Ledger, new: Evidence) -> None:
    kept = [old for old in ledger.checks if not _replaces(ledger, new, old)]
    passes = [old for old in kept if old.scope == new.scope and old.status is Status.PASSED]
    if len(passes) >= PASSES_PER_SCOPE:
        kept = [old for old in kept if old is not passes[0]]
    if len(kept) >= MOST_KEPT:
        del kept[min(range(len(kept)), key=lambda index: _worth(kept[index]))]
    ledger.checks = [*kept, new]


def _replaces(ledger: Ledger, new: Evidence, old: Evidence) -> bool:
    """Passes on other code are kept, since the code may go back."""
    if old.kind is not new.kind or old.status is Status.FAILED:
        return False
    if old.status is Status.PASSED:
        return old.scope == new.scope and new.status is Status.PASSED and is_current(ledger, old)
    return old.scope == new.scope or old.command == new.command


def _worth(evidence: Evidence) -> tuple[bool, bool]:
    return evidence.kind is not CheckKind.SCRIPT, evidence.status is Status.FAILED


def _adds_nothing(check: Check, ledger: Ledger) -> bool:
    if check.status is Status.UNKNOWN and check.passed_count == 0:
        return True
    # A mistyped command takes nothing from a pass on the same code.
    mistyped = bool(check.failures) and all(map(never_started, check.failures))
    passes = (each for each in of_kind(ledger, check.kind) if each.status is Status.PASSED)
    return mistyped and any(is_current(ledger, each) for each in passes)
