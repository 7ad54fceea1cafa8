"""Whether an event leaves its agent waiting for the person, and on what."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.records import observe
from metaygn_daemon.model.events import EventKind, Pause, ToolCall, ToolKind
from metaygn_daemon.model.session import Wait
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.verdicts import Decision, Permission
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.session.waits import mark_of
from metaygn_daemon.shell.script import Script

SUBJECT_CHARACTERS = 200


def new_wait(context: EventContext) -> Wait | None:
    event = context.event
    if event.call:
        return _before_call(context, event.call)
    if event.kind is EventKind.WAITING:
        return _reported(context)
    if event.kind is EventKind.STOP and event.background_pending:
        # The turn is not over while something runs, but the agent has stopped for an answer.
        question = context.session.ledger.offer
        if question and context.decision is not Decision.REVISE:
            return Wait(Pause.QUESTION, event.agent_id, _short(question))
    return None


def _before_call(context: EventContext, call: ToolCall) -> Wait | None:
    event, guard = context.event, context.guard
    if guard is None:
        if not call.question:
            return None
        return Wait(Pause.QUESTION, event.agent_id, _short(call.question), mark_of(call), call.id)
    if guard.verdict is Permission.DENY or not event.can_ask:
        return None
    subject = context.seen.call if context.seen else call.name
    return Wait(Pause.PERMISSION, event.agent_id, _short(subject), mark_of(call), call.id)


def _reported(context: EventContext) -> Wait:
    event, call = context.event, context.event.pending_call
    pause = event.pause or Pause.PERMISSION
    if call is None:
        return Wait(pause, event.agent_id, _short(event.text))
    return Wait(pause, event.agent_id, _short(_name(context, call)), mark_of(call))


def _name(context: EventContext, call: ToolCall) -> str:
    """A command is named as it was when it began, because only its analysis shows what may be kept of it."""
    if call.kind is not ToolKind.SHELL:
        return observe(call, Script(), None, context.place.project, check=False).call
    mark = mark_of(call)
    started = (each.command for each in context.session.calls.values() if each.mark == mark)
    return next(started, call.name)


def _short(text: str) -> str:
    return one_line(excerpt(text, 10 * SUBJECT_CHARACTERS), SUBJECT_CHARACTERS)
