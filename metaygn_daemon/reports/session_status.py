"""How a session stands, in a word and a sentence. The page, the terminal and the status line all say this."""

import sqlite3
from enum import StrEnum

import msgspec
from msgspec import Struct

from metaygn_daemon.model.events import EventKind, Pause
from metaygn_daemon.model.session import Phase, Session, Wait
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.model.verdicts import Permission
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.store.journal import Entry

SILENT_SECONDS = 15 * 60  # longer than clients usually let a command run
OPEN_SECONDS = 16 * 3600  # long enough to span a night


class State(StrEnum):
    """A session's phase, refined by the clock and by its verdict."""

    STUCK = "stuck"
    WAITING = "waiting"
    UNVERIFIED = "unverified"
    WORKING = "working"
    VERIFIED = "verified"
    SILENT = "silent"
    IDLE = "idle"
    ENDED = "ended"


_LABELS = {
    State.STUCK: "Stuck",
    State.WAITING: "Waiting for you",
    State.UNVERIFIED: "Stopped, no proof",
    State.WORKING: "Working",
    State.VERIFIED: "Done with proof",
    State.SILENT: "Gone silent",
    State.IDLE: "Idle",
    State.ENDED: "Ended",
}


class Standing(Struct):
    state: State
    label: str
    reason: str


def is_over(session: Session, now: float) -> bool:
    """A client that is killed says nothing, and a transcript has no last line."""
    if session.phase is Phase.ENDED:
        return True
    silence = now - (session.last_seen or 0)
    return silence > (SILENT_SECONDS if session.replayed else OPEN_SECONDS)


def standing(connection: sqlite3.Connection, session: Session, now: float) -> Standing:
    state = state_of(session, now)
    match state:
        case State.STUCK:
            reason = _why_stuck(session)
        case State.VERIFIED | State.UNVERIFIED:
            reason = verdict_of(session).reason
        case State.IDLE:
            reason = "No prompt yet."
        case State.ENDED:
            reason = "It was replayed from a record." if session.replayed else "The session is over."
        case State.WAITING if session.waits:
            reason = _why_waiting(connection, session)
        case _:
            reason = _last_step(connection, session)
    return Standing(state, _LABELS[state], reason)


def state_of(session: Session, now: float) -> State:
    if is_over(session, now):
        return State.ENDED if session.replayed else _by_verdict(session, State.ENDED)
    match session.phase:
        case Phase.WORKING if now - (session.last_seen or 0) > SILENT_SECONDS:
            return State.SILENT
        case Phase.WAITING if not (session.ledger.task_count or session.waits):
            return State.IDLE
        case Phase.VERIFIED | Phase.UNVERIFIED:
            return _by_verdict(session, State.WAITING)
    return State(session.phase)


def _by_verdict(session: Session, if_unchanged: State) -> State:
    trust = verdict_of(session).trust
    if trust is Trust.UNCHANGED:
        return if_unchanged
    return State.VERIFIED if trust is Trust.PROVEN else State.UNVERIFIED


def _why_waiting(connection: sqlite3.Connection, session: Session) -> str:
    first, *others = session.waits
    if first.pause is Pause.PERMISSION and first.mark is None:
        reason = _last_step(connection, session)
    else:
        reason = _in_words(first)
    return f"{reason} (and {len(others)} more)" if others else reason


def _in_words(wait: Wait) -> str:
    asks = "A subagent asks" if wait.agent else "Asks"
    match wait.pause:
        case Pause.PERMISSION:
            return f"{asks} to run: {wait.subject}"
        case Pause.QUESTION:
            return f"{asks} you: {wait.subject}"
        case Pause.INTERRUPT:
            return "It was interrupted, and waits for your next prompt."
    return f"The request to its model failed: {wait.subject or 'the client gave no reason.'}"


def _why_stuck(session: Session) -> str:
    task, level = session.ledger.task, session.plasticity_failure_count()
    for episode in task.episodes if task else ():
        for red in episode.red:
            if episode.returns.get(red.failure.signature) == level:
                what = one_line(red.failure.subject or red.scope.label, 80)
                return f"{what} has failed the same way {level + 1} times."
    return f"{level + 1} calls in a row have failed the same way."


def _last_step(connection: sqlite3.Connection, session: Session) -> str:
    """Looks back a few events, past those that say nothing, such as a client's own reminders."""
    rows = connection.execute(
        "SELECT kind, entry FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?) "
        "ORDER BY id DESC LIMIT 8",
        (session.id,),
    )
    for kind, stored in rows:
        if step := _step(EventKind(kind), msgspec.json.decode(stored, type=Entry), session.phase):
            return step
    return "Nothing has happened yet."


def _step(kind: EventKind, entry: Entry, phase: Phase) -> str | None:
    if entry.calls:
        call, guard = one_line(entry.calls[-1].call, 160), entry.verdict.guard
        if guard and guard.verdict is Permission.DENY:
            return f"Was stopped from running: {call}"
        if entry.verdict.approved:
            return f"Approved, and ran: {call}"
        if kind is not EventKind.TOOL_CALL:
            return f"Last step: {call}"
        return f"Asks to run: {call}" if phase is Phase.WAITING else f"Running: {call}"
    if kind is EventKind.STOP and entry.verdict.refuses_stop:
        return "Claimed to be done without proof, and was sent back."
    if kind is EventKind.STOP:
        return f"It said: {one_line(entry.text, 200)}" if entry.text else "It has finished its turn."
    return "Has your prompt." if kind is EventKind.PROMPT else None
