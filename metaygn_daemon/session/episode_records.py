"""The record that an episode keeps of itself, whether a check or the guard opened it."""

import hashlib

from metaygn_daemon.model.episodes import Action, Critique, Ending, Episode, Observation, Round
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session, Task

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


def finish(record: Episode, ending: Ending, session: Session, now: float | None) -> Episode:
    record.ending = ending
    record.vector = session.vector
    record.closed_at = now
    record.model = record.model or session.model
    return record
