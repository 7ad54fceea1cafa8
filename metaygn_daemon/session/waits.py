"""What a session is waiting for the person to do.

Each agent waits by itself, so a subagent that goes on working says nothing about another's question. No
client reports that a person has answered, so a wait lasts until something happens that could not have before:

| Wait                            | Ends with                                                         |
|---------------------------------|-------------------------------------------------------------------|
| On a call, or on its question   | That call's result, or a sign that its agent has left it behind   |
| After an interrupt or an error  | That agent's next call                                            |
| Any                             | A prompt, an interrupt, the session's end, or its agent's stop    |
"""

import zlib

from metaygn_daemon.model.events import Event, EventKind, Pause, ToolCall, ToolKind
from metaygn_daemon.model.session import Session, Wait
from metaygn_daemon.privacy.redact import hide_known

MOST_WAITS = 16
_BETWEEN_TURNS = (EventKind.STOP, EventKind.SUBAGENT_STOP, EventKind.SESSION_START)


def mark_of(call: ToolCall) -> int:
    """Tells calls apart where the client gives no id, as in a request for permission."""
    what: object = call.question or call.command or call.reads or [edit.path for edit in call.edits]
    if not what and call.kind is not ToolKind.SHELL:
        what = sorted(call.arguments.items())
    return zlib.crc32(hide_known(repr((call.name, what))).encode())


def begin(session: Session, wait: Wait) -> None:
    """The client's own request for permission often follows a wait that is already known."""
    for known in session.waits:
        is_same_call = wait.mark in (None, known.mark) and known.mark is not None
        if known.agent == wait.agent and wait.pause is Pause.PERMISSION and is_same_call:
            return
    others = [known for known in session.waits if known.agent != wait.agent or known.mark is not None]
    session.waits = [*others, wait][-MOST_WAITS:]


def release(session: Session, event: Event) -> bool:
    """End the waits that this event shows to be over. Returns whether there were any."""
    left = [wait for wait in session.waits if not _is_over(wait, event)]
    released = len(left) < len(session.waits)
    session.waits = left
    return released


def _is_over(wait: Wait, event: Event) -> bool:
    if _ends_every_wait(event):
        return True
    if event.agent_id != wait.agent:
        return False
    if event.kind in _BETWEEN_TURNS or event.pause is Pause.ERROR:
        return True
    if wait.mark is not None:
        return _settles_call(wait, event)
    if wait.pause is Pause.PERMISSION:  # the client did not say for which call
        return event.kind in (EventKind.TOOL_CALL, EventKind.TOOL_RESULT)
    return event.kind in (EventKind.TOOL_CALL, EventKind.BACKGROUND_DONE)


def _ends_every_wait(event: Event) -> bool:
    if event.kind is EventKind.STOP:
        return not event.awaits_agents
    return event.kind in (EventKind.PROMPT, EventKind.SESSION_END) or event.pause is Pause.INTERRUPT


def _settles_call(wait: Wait, event: Event) -> bool:
    """A refused call has no result. Only a batch shows it, or where there are none, the agent's next call."""
    if event.kind is EventKind.TOOL_BATCH:
        return True
    if event.kind is EventKind.TOOL_CALL:
        return not event.batch_follows
    return any(_is_same(wait, result.call) for result in event.results)


def _is_same(wait: Wait, call: ToolCall) -> bool:
    if wait.call_id and call.id:
        return wait.call_id == call.id
    return wait.mark == mark_of(call)
