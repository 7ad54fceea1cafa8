"""How a session stands, in a word and a sentence. The page, the terminal and the status line all say this."""

import sqlite3
from enum import StrEnum

import msgspec
from msgspec import Struct

from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.model.verdicts import Permission
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.store.journal import Entry

SILENT_SECONDS = 15 * 60  # longer than clients usually let a command run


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


def standing(connection: sqlite3.Connection, session: Session, now: float) -> Standing:
    state = _state(session, now)
    match state:
        case State.STUCK:
            reason = _why_stuck(session)
        case State.VERIFIED | State.UNVERIFIED:
            reason = verdict_of(session).reason
        case State.IDLE:
            reason = "No prompt yet."
        case State.ENDED:
            reason = "The session is over."
        case _:
            reason = _last_step(connection, session)
    return Standing(state, _LABELS[state], reason)


def _state(session: Session, now: float) -> State:
    match session.phase:
        case Phase.WORKING | Phase.STUCK if now - (session.last_seen or 0) > SILENT_SECONDS:
            return State.SILENT
        case Phase.WAITING if not session.ledger.task_count:
            return State.IDLE
        case Phase.ENDED | Phase.VERIFIED | Phase.UNVERIFIED:
            return _state_at_rest(session)
    return State(session.phase)


def _state_at_rest(session: Session) -> State:
    trust = verdict_of(session).trust
    if trust is Trust.UNCHANGED:
        return State.ENDED if session.phase is Phase.ENDED else State.WAITING
    return State.VERIFIED if trust is Trust.PROVEN else State.UNVERIFIED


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
        if kind is not EventKind.TOOL_CALL:
            return f"Last step: {call}"
        return f"Asks to run: {call}" if phase is Phase.WAITING else f"Running: {call}"
    if kind is EventKind.STOP and entry.verdict.refuses_stop:
        return "Claimed to be done without proof, and was sent back."
    if kind is EventKind.STOP:
        return f"It said: {one_line(entry.text, 200)}" if entry.text else "It has finished its turn."
    return "Has your prompt." if kind is EventKind.PROMPT else None
