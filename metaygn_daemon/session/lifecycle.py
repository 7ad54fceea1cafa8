"""The session as a whole: its clock, its phase, and which results it has already judged."""

import zlib
from collections.abc import Iterable

from metaygn_daemon.model.events import Event, EventKind, Pause, ToolResult
from metaygn_daemon.model.session import Ledger, Phase, Session, StartedCall, Wait
from metaygn_daemon.model.workspace import WorkspaceFacts
from metaygn_daemon.session import waits

CALLS_REMEMBERED = 128
STARTED_CALLS_KEPT = 6
_AT_REST = (Phase.VERIFIED, Phase.UNVERIFIED, Phase.ENDED)
_WORK = frozenset({EventKind.PROMPT, EventKind.TOOL_CALL, EventKind.TOOL_RESULT})


def set_client(session: Session, client: str) -> None:
    session.client = client


def set_project(session: Session, project: str) -> None:
    session.project = project


def note_event(session: Session, event: Event) -> None:
    session.event_count += 1
    if event.kind is EventKind.TOOL_BATCH:
        session.last_batch = session.event_count
    session.after_clear |= event.cleared
    session.model = event.model or session.model
    session.transcript = event.transcript or session.transcript
    if event.time is not None:
        session.started_at = session.started_at or event.time
        session.last_seen = event.time
        if event.results or event.kind is EventKind.STOP:
            session.last_acted = event.time
    released = bool(session.waits) and waits.release(session, event)
    if released and event.kind is not EventKind.SESSION_START:
        session.phase = Phase.WORKING
    set_phase(session, _phase_after(event.kind, session.phase))


def note_wait(session: Session, wait: Wait) -> None:
    """An interrupt or an error that follows the end of a turn changes nothing."""
    is_too_late = session.phase in _AT_REST and wait.pause is not Pause.QUESTION
    if not is_too_late:
        waits.begin(session, wait)
        session.phase = Phase.WAITING


def note_workspace(session: Session, facts: WorkspaceFacts | None) -> None:
    """Committed with the event, so that each change is told once, across a restart too."""
    if facts:
        session.workspace_cursor = max(session.workspace_cursor, facts.cursor)


def _phase_after(kind: EventKind, phase: Phase) -> Phase:
    """The phase before the event is judged, which may change it again."""
    if kind is EventKind.SESSION_END:
        return Phase.ENDED
    if kind in _WORK:
        return Phase.WORKING
    if kind is EventKind.SESSION_START and phase is Phase.ENDED:
        return Phase.WAITING
    return phase


def successor_of(session: Session, others: Iterable[Session]) -> Session | None:
    """The session that its client has gone on to, if any: the one that has just been heard from."""
    last_seen = session.last_seen or 0
    for other in others:
        is_in_its_place = (other.project, other.client) == (session.project, session.client)
        replaces_it = other.after_clear and (other.started_at or 0) >= last_seen
        if (
            is_in_its_place
            and other.phase is not Phase.ENDED
            and (replaces_it or session.phase is Phase.ENDED)
        ):
            return other
    return None


def set_phase(session: Session, phase: Phase) -> None:
    """While any of its agents waits for the person, the session does."""
    session.phase = Phase.WAITING if session.waits else phase


def note_if_stuck(session: Session) -> None:
    if session.phase is Phase.WORKING and session.plasticity_failure_count() >= session.policy.lock_in_at:
        session.phase = Phase.STUCK


def note_prompt(session: Session) -> None:
    session.refusals = 0


def note_refusal(session: Session) -> None:
    session.refusals += 1


def note_call_start(session: Session, call_id: str, call: StartedCall) -> None:
    session.calls[call_id] = call
    if len(session.calls) > STARTED_CALLS_KEPT:
        del session.calls[next(iter(session.calls))]


def take_new_results(session: Session, event: Event) -> list[ToolResult]:
    """A result is judged at the first event that carries it."""
    new = []
    for result in event.results:
        call_id = result.call.id
        if call_id is None:
            # Nothing tells whether it came before, and a batch's only news is a call that failed early.
            if event.kind is not EventKind.TOOL_BATCH or result.failed:
                new.append(result)
        elif not has_judged(session, call_id):
            session.reported.append(zlib.crc32(call_id.encode()))
            new.append(result)
    del session.reported[:-CALLS_REMEMBERED]
    return new


def has_judged(session: Session, call_id: str) -> bool:
    return zlib.crc32(call_id.encode()) in session.reported


def replace_ledger(session: Session, ledger: Ledger) -> None:
    """With a copy that differs only in having a secret taken out."""
    session.ledger = ledger
