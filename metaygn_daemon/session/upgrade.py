"""A ledger that 0.1.0 stored, in today's terms."""

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.model.checks import CheckKind, Failure, Scope, Status
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.findings import Finding, FindingKind
from metaygn_daemon.model.session import FindingEntry, Ledger, Level, OpenFailure
from metaygn_daemon.shell import analyse
from metaygn_daemon.shell.paths import relative

# By the first word of what 0.1.0 said of an edit.
_KINDS = {
    "skips": FindingKind.SKIPPED_TEST,
    "deletes": FindingKind.DELETED_TEST,
    "comments": FindingKind.DELETED_TEST,
    "returns": FindingKind.EARLY_RETURN,
    "removes": FindingKind.REMOVED_ASSERTION,
    "weakens": FindingKind.WEAKENED_ASSERTION,
    "narrows": FindingKind.NARROWED_CHECK,
}


def upgrade(ledger: Ledger, project: str) -> Ledger:
    if ledger.evidence:
        _upgrade_checks(ledger, project)
    task = ledger.task
    if task and task.tampering:
        hides = [failure.signature for failure in task.tampered_with]
        for path, deed in task.tampering.items():
            finding = Finding(_KINDS[deed.split()[0]], relative(path, project), 0, "")
            ledger.findings.append(FindingEntry(finding, Level.TAMPERING, hides=hides, told=True))
        task.tampering, task.tampered_with = {}, []
    return ledger


def _upgrade_checks(ledger: Ledger, project: str) -> None:
    """It kept the latest check of each kind, and of each file only the number of its last edit."""
    edited = [(file.edit, path) for path, file in ledger.files.items() if file.edit and not file.scratch]
    ledger.versions = {path: [(number, number)] for number, path in sorted(edited)}
    episodes = ledger.task.episodes if ledger.task else []
    for kind, evidence in ledger.evidence.items():
        scope = _scope_of(evidence.command, kind, project)
        evidence.kind, evidence.scope = kind, scope or Scope(evidence.command, project)
        if evidence.status is Status.FAILED:
            known = [red for episode in episodes if episode.last_check.kind is kind for red in episode.red]
            if scope and not known:  # its task has ended, and taken the failures along
                known = [OpenFailure(Failure("", evidence.failing), scope, evidence.baseline)]
            evidence.failures = [
                OpenFailure(red.failure, red.scope, red.baseline, red.baseline) for red in known
            ]
            if not known:  # no later run could be seen to cover it
                evidence.status, evidence.secondhand = Status.UNKNOWN, True
        ledger.checks.append(evidence)
    ledger.evidence = {}


def _scope_of(command: str, kind: CheckKind, project: str) -> Scope | None:
    """It kept only the start of the command line, and not the folder."""
    found = invocations(analyse(command, Place(project, project, "/")))
    return next((invocation.scope for invocation in found if kind in invocation.kinds), None)
