"""A session boiled down to what can be drawn: marks along a line, and episodes as spans between marks."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from metaygn_daemon.model.episodes import Episode
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.verdicts import Vector
from metaygn_daemon.store.journal import Entry

_CLOCK_SLACK = 0.001  # records keep times to the millisecond
_OPENINGS = ("failed", "stopped")
_decode = msgspec.json.Decoder(Entry).decode

# Most events are reads, or calls that have yet to run. SQLite passes over those without decoding them.
_TELLING_EVENTS = """
SELECT id, time, kind, note, entry FROM (
    SELECT * FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?) ORDER BY id DESC LIMIT ?
) WHERE note IS NOT NULL OR instr(entry, '"approved":')
    OR (kind != 'tool-call' AND NOT instr(entry, '"topology":"single"'))
"""
_SIGNED_EPISODES = """
SELECT ending, json_extract(CAST(line AS TEXT), '$.opened_at', '$.closed_at') FROM trajectories
WHERE session_id = ? AND kind = 'trajectory' ORDER BY number DESC LIMIT ?
"""


class Mark(Struct):
    id: int  # the event's
    time: float | None
    kind: str  # prompt, edit, passed, failed, unknown, stopped, approved, refused, stop or note
    note: str | None  # what MetaYGN answered, if anything
    label: str
    vector: Vector
    plasticity_failure_count: int


class Span(Struct):
    start: int | None  # the id of a mark; None where it began before the first
    end: int | None  # None while it is open
    ending: str | None


class Trace(Struct):
    marks: list[Mark]
    episodes: list[Span]


class _Timed(NamedTuple):
    opened_at: float | None
    closed_at: float | None
    ending: str | None


def trace(connection: sqlite3.Connection, session: Session, *, events: int, marks: int) -> Trace:
    """At most `marks`, from among the session's latest `events`."""
    found: list[Mark] = []
    for event_id, time, kind, note, stored in connection.execute(_TELLING_EVENTS, (session.id, events)):
        entry = _decode(stored)
        if drawn := _kind_and_label(EventKind(kind), entry):
            verdict, label = entry.verdict, one_line(drawn[1], 100)
            found.append(
                Mark(event_id, time, drawn[0], note, label, verdict.vector, verdict.plasticity_failure_count)
            )
        if len(found) == marks:
            break
    found.sort(key=lambda mark: mark.id)
    spans = (_span(episode, found) for episode in _episodes(connection, session, len(found)))
    return Trace(found, sorted(filter(None, spans), key=lambda span: span.start or 0))


def _kind_and_label(kind: EventKind, entry: Entry) -> tuple[str, str] | None:
    verdict, call = entry.verdict, entry.calls[-1] if entry.calls else None
    if kind is EventKind.PROMPT:
        return "prompt", entry.text
    if kind is EventKind.STOP:
        return "refused" if verdict.refuses_stop else "stop", entry.text
    if call and verdict.guard:
        return "stopped", call.call
    if call and verdict.check:
        return verdict.check.status, call.call
    if call and verdict.approved:
        return "approved", call.call
    if call and call.action.paths and not call.failed:
        return "edit", " ".join(call.action.paths)
    return ("note", call.call if call else entry.event) if entry.note else None


def _episodes(connection: sqlite3.Connection, session: Session, most: int) -> Iterator[_Timed]:
    """An episode is in its task while open, then held until that task ends, then signed."""
    task = session.ledger.task
    unsigned = [item.record for item in task.episodes] + [item.record for item in task.stops] if task else []
    held = "SELECT episode FROM held_episodes WHERE session_id = ? ORDER BY number DESC LIMIT ?"
    for (stored,) in connection.execute(held, (session.id, most)):
        unsigned.append(msgspec.json.decode(stored, type=Episode))
    yield from (_Timed(episode.opened_at, episode.closed_at, episode.ending) for episode in unsigned)
    for ending, times in connection.execute(_SIGNED_EPISODES, (session.id, most)):
        opened, closed = (at and datetime.fromisoformat(at).timestamp() for at in msgspec.json.decode(times))
        yield _Timed(opened, closed, ending)


def _span(episode: _Timed, marks: list[Mark]) -> Span | None:
    """None for an episode that has no times, or that closed before the first mark."""
    if episode.opened_at is None:
        return None
    opened, closed = episode.opened_at, episode.closed_at
    timed = [(mark.time, mark) for mark in marks if mark.time is not None]
    starts = (
        mark.id for time, mark in timed if abs(time - opened) <= _CLOCK_SLACK and mark.kind in _OPENINGS
    )
    if closed is None:
        return Span(next(starts, None), None, None)
    ends = [mark for time, mark in timed if time <= closed + _CLOCK_SLACK]
    return Span(next(starts, None), ends[-1].id, episode.ending) if ends else None
