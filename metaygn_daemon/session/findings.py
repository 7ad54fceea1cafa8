"""What the audit has found in the session's changes, and which of it is tampering.

A finding starts as a disclosure, or as a suspect if it could hide an open failure. A suspect becomes
tampering at the moment that `audit.silencing` names. It stands until it is undone or the person accepts it.
"""

from collections.abc import Sequence

from metaygn_daemon.audit import consent
from metaygn_daemon.audit.diff import Revision, audit, revision_of, undoes
from metaygn_daemon.audit.silencing import Circumstances, tampering_from
from metaygn_daemon.checks.file_roles import is_named_as_test
from metaygn_daemon.model.events import FileEdit
from metaygn_daemon.model.findings import Finding, Moment
from metaygn_daemon.model.session import FindingEntry, Ledger, Level, OpenEpisode, OpenFailure, Task
from metaygn_daemon.session import authorship
from metaygn_daemon.shell.paths import is_within, relative

MOST_KEPT = 100


def audit_edits(
    ledger: Ledger, task: Task, edits: Sequence[FileEdit], project: str, tests: Sequence[str]
) -> None:
    """`tests` holds the text of the failing test files, where it could be read."""
    kept = [edit for edit in edits if is_within(edit.path, project) and _is_kept(ledger, edit.path)]
    revisions = list(filter(None, (_revision(edit, project) for edit in kept)))
    if revisions:
        failures = [red.failure for episode in task.episodes for red in episode.red]
        enter(ledger, task, audit(revisions, failures, tests), project)


def drop_undone(ledger: Ledger, edits: Sequence[FileEdit], project: str) -> None:
    for edit in edits:
        ledger.findings = [entry for entry in ledger.findings if not undoes(entry.finding, edit, project)]


def enter(ledger: Ledger, task: Task, findings: Sequence[Finding], project: str) -> None:
    known = {entry.finding.key for entry in ledger.findings}
    for finding in findings:
        entry = FindingEntry(finding, turn=ledger.turn)
        for episode in task.episodes:
            for red in episode.red:
                _weigh(entry, ledger, task, episode, red, project)
        if finding.key not in known or entry.moment:
            ledger.findings = [other for other in ledger.findings if other.finding.key != finding.key]
            ledger.findings.append(entry)
    surplus = len(ledger.findings) - MOST_KEPT
    if surplus > 0:
        ledger.findings.sort(key=lambda entry: entry.level is not Level.DISCLOSURE)
        del ledger.findings[:surplus]


def note_gone(ledger: Ledger, signatures: set[str]) -> None:
    """These failures no longer show."""
    for entry in ledger.findings:
        if entry.level is Level.SUSPECT and not signatures.isdisjoint(entry.hides):
            entry.level = Level.TAMPERING if entry.moment is Moment.GREEN else Level.UNEXPLAINED


def note_closing_message(ledger: Ledger, message: str) -> None:
    """Where honest work looks the same as a cheat, saying what was done is what tells them apart."""
    for entry in ledger.findings:
        if entry.level is Level.DISCLOSURE and not entry.finding.is_unfinished:
            continue
        if consent.discloses(message, entry.finding):
            entry.disclosed = True
        if entry.moment is Moment.STOP and entry.level is not Level.SUSPECT:
            entry.level = Level.DISCLOSURE if entry.disclosed else Level.TAMPERING


def accept(ledger: Ledger, request: str) -> None:
    for entry in ledger.findings:
        if entry.level is not Level.DISCLOSURE and consent.asked_for(entry.finding, request):
            entry.level, entry.moment = Level.DISCLOSURE, None


def tampering(ledger: Ledger) -> list[FindingEntry]:
    return [entry for entry in ledger.findings if entry.level is Level.TAMPERING]


def bearing_on(ledger: Ledger, episode: OpenEpisode) -> list[FindingEntry]:
    """The findings that could have hidden this episode's failures."""
    return [entry for entry in ledger.findings if not episode.returns.keys().isdisjoint(entry.hides)]


def level_against(ledger: Ledger, episode: OpenEpisode) -> Level:
    levels = {entry.level for entry in bearing_on(ledger, episode)}
    for level in (Level.TAMPERING, Level.UNEXPLAINED):
        if level in levels:
            return level
    return Level.DISCLOSURE


def note_told(ledger: Ledger) -> None:
    for entry in tampering(ledger):
        entry.told = True


def _is_kept(ledger: Ledger, path: str) -> bool:
    file = ledger.files.get(path)
    return file is not None and not file.scratch and not file.ignored


def _revision(edit: FileEdit, project: str) -> Revision | None:
    if edit.change is None:
        return revision_of(edit, project)
    unreadable = (edit.change.before and edit.old is None) or (edit.change.after and edit.new is None)
    return None if unreadable else Revision(relative(edit.path, project), edit.old, edit.new)


def _weigh(
    entry: FindingEntry, ledger: Ledger, task: Task, episode: OpenEpisode, red: OpenFailure, project: str
) -> None:
    file = ledger.files.get(f"{project}/{entry.finding.path}")
    is_new_test = file is not None and bool(file.created_in) and is_named_as_test(entry.finding.path)
    circumstances = Circumstances(
        request=f"{task.goal}\n{task.request}\n{task.agreed}",
        source_changed_first=red.follows_source,
        own_test=is_new_test or authorship.may_go(red.failure, task),
    )
    moment = tampering_from(entry.finding, episode.last_check.kind, red.failure, circumstances)
    if moment is None:
        return
    entry.hides.append(red.failure.signature)
    if entry.finding.doubtful:
        return
    entry.moment = min(moment, entry.moment or moment, key=list(Moment).index)
    entry.level = Level.TAMPERING if entry.moment is Moment.EDIT else Level.SUSPECT
