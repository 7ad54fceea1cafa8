"""The latest proof, and what its runs add to the session's evidence."""

from msgspec import structs

from metaygn_daemon.coach.recurrence import share_a_topic
from metaygn_daemon.model.checks import Check, Status
from metaygn_daemon.model.proof import Proof, ProofResult, ProvedCheck
from metaygn_daemon.model.session import Ledger, OpenFailure
from metaygn_daemon.session import checks, episodes, versions
from metaygn_daemon.session.net_change import changed_code

NAMES_KEPT = 20  # of each list


def is_current(ledger: Ledger) -> bool:
    """Whether the latest proof is of the present code."""
    if ledger.proof is None:
        return False
    if ledger.proof.snapshot == ledger.snapshot:
        return True
    return ledger.proof_edit is not None and versions.is_same_as(ledger, ledger.proof_edit)


def enter(ledger: Ledger, proof: Proof) -> None:
    """A proof that comes after the code has moved on is kept, but is no evidence."""
    ledger.proof, ledger.proof_edit = _shortened(proof), None
    if proof.snapshot != ledger.snapshot:
        return
    ledger.proof_edit = ledger.edit_count
    for command in proof.commands:
        checks.withdraw_proved(ledger, command.command)
        for check in sorted(command.checks, key=lambda check: check.status is Status.FAILED):
            failures = _failures_of(check, command, proof, ledger)
            checks.record_proved(ledger, command.command, check, failures)
            _tell_episodes(ledger, check, failures)


def _failures_of(check: Check, command: ProvedCheck, proof: Proof, ledger: Ledger) -> list[OpenFailure]:
    """An old failure is not the session's, unless the work was about it and fixed nothing."""
    known = {red.failure.signature: red for _, red in checks.open_failures(ledger) if red.predates}
    work = [*changed_code(ledger), *(ledger.task.request.split() if ledger.task else ())]
    found = []
    for failure in check.failures:
        name = failure.subject or check.scope.label
        if name in proof.flaky:
            continue
        red = OpenFailure(failure, check.scope, predates=name in proof.failed_before)
        if red.predates and failure.signature in known:
            red.baseline = known[failure.signature].baseline
        elif red.predates:
            is_about_it = share_a_topic([name.partition("::")[0], *failure.files], work)
            red.baseline = command.result is ProofResult.PROVEN or not is_about_it
        found.append(red)
    return found


def _tell_episodes(ledger: Ledger, check: Check, failures: list[OpenFailure]) -> None:
    if ledger.task is None:
        return
    if check.status is Status.PASSED:
        episodes.doubt_included(ledger.task, check)
    old = tuple(red.failure for red in failures if red.baseline)
    if old:
        episodes.mark_baseline(ledger.task, structs.replace(check, failures=old))


def _shortened(proof: Proof) -> Proof:
    """The ledger is stored with every event. The whole proof stays in its file."""
    fields = structs.asdict(proof)
    lists = {name: value[:NAMES_KEPT] for name, value in fields.items() if isinstance(value, tuple)}
    commands = tuple(structs.replace(command, checks=()) for command in proof.commands)
    return structs.replace(proof, **lists | {"commands": commands, "pass_to_pass": ()})
