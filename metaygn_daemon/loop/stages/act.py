"""Stage 7: enter what the call changed, and what others changed meanwhile."""

from collections.abc import Sequence

from metaygn_daemon.loop import changes, circling, guard_memory, intent, publishing, remembering
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.episodes import Observation
from metaygn_daemon.model.events import EditKind, ToolResult
from metaygn_daemon.model.session import Change, Task
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import (
    checks,
    confidence,
    deeds,
    edits,
    episodes,
    files_seen,
    relevance,
    streaks,
    tasks,
)
from metaygn_daemon.session.episode_states import Signal


def run(context: EventContext) -> None:
    changes.enter_earlier(context)
    _enter_result(context)
    remembering.note_edits(context)


def _enter_result(context: EventContext) -> None:
    result, seen, task = context.result, context.seen, context.task
    if not (result and seen and task) or result.unconfirmed:
        return
    ledger = context.session.ledger
    # Checks have a ladder of their own.
    reads = context.intent is Intent.READ
    may_fail = context.intent in (Intent.READ, Intent.CHECK) or intent.polls(context.script)
    streaks.count(context.session, context.event, result, seen, reads=reads, may_fail=may_fail)
    circling.follow_call(context, result, seen)
    confidence.note_call(task)
    if not result.failed:
        files_seen.note_seen(ledger, _files_shown(context, result))
    tasks.note_call(ledger, context.event.agent_id, is_edit=bool(result.call.edits))
    if result.call.todos is not None:
        deeds.note_todos(ledger, result.call.todos, whole_list=result.call.lists_all_todos)
    if intent.reads_earlier_work(context.script):
        edits.note_unseen_work(ledger)
    guard_memory.note_result(context, result)
    if reads:
        paths = result.call.reads or context.script.reads
        context.examined_failure = relevance.note_files(task, paths, Signal.FILE_READ)
    else:
        _enter_call(context, task, seen, result)


def _files_shown(context: EventContext, result: ToolResult) -> Sequence[str]:
    """Those that the agent has now read, or written from start to end."""
    read = result.call.reads or context.script.reads
    return read or [edit.path for edit in result.call.edits if edit.kind is EditKind.WRITE]


def _enter_call(context: EventContext, task: Task, seen: Observation, result: ToolResult) -> None:
    ledger, is_check = context.session.ledger, context.intent is Intent.CHECK
    if is_check:
        tasks.note_work_on_code(ledger)
    if intent.runs_unknown_program(result.call, context.script, context.facts.declared):
        tasks.note_unknown_program(ledger)
        if context.facts.workspace is None:
            edits.note_unseen_work(ledger)
    for kind, status in publishing.deeds_of(context.script, result):
        deeds.note_deed(ledger, kind, status, seen.call)
    made = changes.enter_own(context, task, result, context.purpose)
    if intent.waits(context.script):
        made.add(Change.WAIT)
    if is_check or not result.failed:
        made |= _enter_commands(context, task, seen, result)
    changes.enter_attempt(context, task, (context.seen or seen).action, made, context.own_paths)


def _enter_commands(context: EventContext, task: Task, seen: Observation, result: ToolResult) -> set[Change]:
    script, made = context.script, set()
    if intent.changes_environment(script):
        made.add(Change.ENVIRONMENT)
    if context.intent is not Intent.CHECK and intent.switches_branch(script):
        checks.doubt_failures(context.session.ledger)
        made.add(Change.WAIT)
    if command := intent.set_up_command(script):
        checks.note_set_up(context.session.ledger, redact(command))
    if not task.episodes:
        return made
    if intent.commits(script):
        relevance.note_break(task)
    if intent.formats(script):
        episodes.note_formatting(task, seen.action)
    if not result.failed and intent.runs_project_script(script, context.session.ledger.files):
        episodes.note_script(task, seen)
    return made
