"""What the past has to say at a prompt or after a clear. The daemon and replay both ask here."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.coach.prompts import is_from_the_client
from metaygn_daemon.memory.text.cues import cues_of
from metaygn_daemon.memory.text.tokens import unaccented
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.recall import Handover
from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.session.worklog import handover_of

_SECONDS_TO_CARRY_ON = 14 * 86_400
_SECONDS_FROM_END_TO_CLEAR = 10
_SHORT_PROMPT = 300
_WORDS_BEFORE_CARRY_ON = 4
_CARRY_ON = re.compile(
    r"\b(?:carry on|continue[rsz]?|continuons|keep going|go on|resume|pick (?:it |this )?up|where were we"
    r"|where (?:we|you|i) (?:left off|stopped|were)|left off|finish(?: up)?|try again|still failing"
    r"|repren(?:ds|dre|ez|ons)|poursui(?:s|vons)|termine[rz]?|finis|ou (?:on en|en|tu en) eta\w+(?:-\w+)?)\b",
    re.IGNORECASE,
)
_WHEN = cues_of("yesterday earlier previous session hier travail")
_SHARE_TO_BE_THE_SAME_WORK = 0.5


class Wanted(NamedTuple):
    handover: Handover | None = None
    query: str | None = None  # for the memory; empty for its latest task


def what_to_recall(session: Session, event: Event, earlier: Iterator[Session]) -> Wanted:
    """`earlier` are the project's other sessions, the latest first. Most events do not look at them."""
    if session.demo or not session.project or event.agent_id:
        return Wanted()
    if event.cleared:
        return Wanted(_before_the_clear(session, event, earlier))
    if event.kind is not EventKind.PROMPT or not event.text.strip() or is_from_the_client(event.text):
        return Wanted()
    # A long prompt says for itself what is wanted.
    if session.ledger.last_goal or len(event.text) > _SHORT_PROMPT:
        return Wanted(query=event.text)
    prompt = unaccented(event.text)
    phrase = _CARRY_ON.search(prompt)
    carries_on = phrase is not None and len(prompt[: phrase.start()].split()) <= _WORDS_BEFORE_CARRY_ON
    subject = cues_of(_CARRY_ON.sub(" ", prompt)) - _WHEN
    for other in earlier:
        is_recent = (event.time or 0) - (other.last_seen or 0) < _SECONDS_TO_CARRY_ON
        handover = handover_of(other) if is_recent else None
        if handover and _continues(handover, subject, carries_on=carries_on):
            return Wanted(handover)
    return Wanted(query="" if carries_on and not subject else event.text)


def _continues(handover: Handover, subject: set[str], *, carries_on: bool) -> bool:
    shared = subject & cues_of(" ".join(line.partition(": ")[2] for line in handover.lines))
    is_same_work = len(shared) >= _SHARE_TO_BE_THE_SAME_WORK * len(subject)
    if carries_on:
        return is_same_work
    return handover.unfinished and is_same_work and len(shared) >= 2


def _before_the_clear(session: Session, event: Event, earlier: Iterator[Session]) -> Handover | None:
    """A client does not say which session it cleared, but ends that one first."""
    beside = [
        other for other in earlier if (other.project, other.client) == (session.project, session.client)
    ]
    just_ended = [
        other
        for other in beside
        if other.phase is Phase.ENDED
        and (event.time or 0) - (other.last_seen or 0) < _SECONDS_FROM_END_TO_CLEAR
    ]
    cleared = next(iter(just_ended or beside), None)
    handover = handover_of(cleared) if cleared else None
    return handover if handover and handover.unfinished else None
