"""Stage 1: the task's type from a prompt, and what a tool call is for."""

from metaygn_daemon.loop import collecting, remembering
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.intent import intent_of, purpose_of
from metaygn_daemon.loop.records import observe
from metaygn_daemon.model.events import EventKind, ToolCall, ToolKind
from metaygn_daemon.model.session import StartedCall
from metaygn_daemon.session import checks, fatigue, findings, lifecycle, repetition, streaks, tasks, waits
from metaygn_daemon.shell import analyse

COMMAND_CHARACTERS = 200


def run(context: EventContext) -> None:
    if context.event.kind is EventKind.PROMPT:
        _classify_prompt(context)
    elif context.call is not None:
        _classify_call(context, context.call)


def _classify_prompt(context: EventContext) -> None:
    session, event, task = context.session, context.event, context.task
    remembering.note_prompt(context)
    lifecycle.note_prompt(session)
    streaks.clear(session)
    repetition.clear(session)
    checks.set_stashed(session.ledger, stashed=False)
    if task:
        tasks.follow_up(session.ledger, task, event.text)
    else:
        task = tasks.start(session, event.text, event.time)
        context.new_task = True
    asked = tasks.begin_turn(session.ledger, task, event.text)
    findings.accept(session.ledger, asked)
    if context.world.settings.fatigue.enabled and event.time is not None:
        fatigue.note_prompt(session.fatigue, event.text, event.time, context.facts.local_hour)


def _classify_call(context: EventContext, call: ToolCall) -> None:
    if context.task is None:
        tasks.start(context.session, "", context.event.time)
        context.new_task = True
    if call.kind is ToolKind.SHELL:
        context.script = analyse(call.command, context.place)
    if context.result and (collected := collecting.logged_run(context, context.result)):
        context.result, context.call = collected, collected.call
        call, context.script = collected.call, analyse(collected.call.command, context.place)
    context.intent = intent_of(call, context.script, context.facts.declared)
    is_check = context.intent is Intent.CHECK
    context.seen = observe(call, context.script, context.result, context.place.project, check=is_check)
    context.purpose = purpose_of(call, context.script, context.intent)
    if context.event.call and call.id and call.kind is ToolKind.SHELL:
        started = StartedCall(
            context.place.cwd,
            call.name,
            context.seen.call[:COMMAND_CHARACTERS],
            context.purpose,
            waits.mark_of(call),
        )
        lifecycle.note_call_start(context.session, call.id, started)
