"""The record that an episode keeps of itself, whether a check or the guard opened it."""

import hashlib

from metaygn_daemon.model.episodes import (
    Action,
    AuditedChange,
    CodeState,
    Critique,
    Ending,
    Episode,
    Observation,
    Round,
)
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Ledger, Level, Session, Task
from metaygn_daemon.model.workspace import WorkspaceFacts

MOST_ACTIONS = 30


def stable_id(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def begin(session: Session, task: Task, event: Event, seen: Observation, subject: object) -> Episode:
    attempt = list(task.attempt)
    append_action(attempt, seen.action)
    return Episode(
        id=stable_id(task.id, session.event_count, seen.id, subject),
        session_id=session.id,
        task_id=task.id,
        agent_id=event.agent_id,
        model=session.model,
        initial_attempt=attempt,
        opened_at=event.time,
    )


def append_action(actions: list[Action], action: Action) -> None:
    """One call can both edit and check, and still counts once."""
    if actions and actions[-1] is action:
        return
    actions.append(action)
    del actions[:-MOST_ACTIONS]


def add_revision(record: Episode, action: Action) -> None:
    append_action(record.rounds[-1].revision, action)


def set_critique(round_: Round, critique: Critique) -> None:
    round_.critique = critique


def withdraw_critique(record: Episode, critique: Critique) -> None:
    """It was never said."""
    for round_ in record.rounds:
        if round_.critique is critique:
            round_.critique = None


def note_run(record: Episode, workspace: WorkspaceFacts | None, *, is_first: bool) -> None:
    """Its check has just run, on the code that this snapshot shows."""
    state = None
    if workspace and workspace.snapshot and not workspace.gap:
        state = CodeState(workspace.snapshot, workspace.head or "")
    if is_first:
        record.first_run_on = state
    record.last_run_on = state


def finish(record: Episode, ending: Ending, session: Session, now: float | None) -> Episode:
    record.ending = ending
    record.vector = session.vector
    record.closed_at = now
    record.model = record.model or session.model
    record.findings = _findings_about(record, session.ledger)
    return record


def _findings_about(record: Episode, ledger: Ledger) -> tuple[AuditedChange, ...]:
    """Those in the files that its actions changed, and those that could hide its failures."""
    actions = [*record.initial_attempt, *(action for item in record.rounds for action in item.revision)]
    paths = {path for action in actions for path in action.paths}
    signatures = {failure.signature for item in record.rounds for failure in item.error.failures}
    found = []
    for entry in ledger.findings:
        finding = entry.finding
        if finding.path in paths or signatures.intersection(entry.hides):
            level = Level.TAMPERING if entry.level is Level.TAMPERING else Level.DISCLOSURE
            found.append(AuditedChange(finding.kind, level, finding.path, finding.line, finding.text))
    return tuple(found)
