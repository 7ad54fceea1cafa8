"""Stage 7: enter what the call changed."""

from msgspec import structs

from metaygn_daemon.loop import intent
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.episodes import Observation
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.model.session import Change, Task
from metaygn_daemon.session import checks, edits, episodes, relevance, streaks, tasks
from metaygn_daemon.session.episode_states import Signal
from metaygn_daemon.shell.paths import relative


def run(context: EventContext) -> None:
    result, seen, task = context.result, context.seen, context.task
    if not (result and seen and task) or result.unconfirmed:
        return
    ledger, is_check = context.session.ledger, context.intent is Intent.CHECK
    # Checks have a ladder of their own.
    may_fail = context.intent in (Intent.READ, Intent.CHECK) or intent.polls(context.script)
    streaks.count(context.session, context.event, result, seen, may_fail=may_fail)
    tasks.note_call(ledger, context.event.agent_id)
    if context.intent is Intent.READ:
        relevance.note_files(task, result.call.reads or context.script.reads, Signal.FILE_READ)
        return
    changes = set()
    if intent.waits(context.script):
        changes.add(Change.WAIT)
    # When a line with a check in it fails, it is the check that failed, and what came before took effect.
    if is_check or not result.failed:
        changes |= _enter_edits(context, task, result)
        changes |= _enter_commands(context, task, seen)
    if is_check or changes - {Change.WAIT, Change.ENVIRONMENT}:
        tasks.note_work_on_code(ledger)
    if changes:
        _enter_attempt(context, task, seen, changes)


def _enter_edits(context: EventContext, task: Task, result: ToolResult) -> set[Change]:
    reported = result.call.edits or context.script.edits
    ledger = context.session.ledger
    entered = edits.enter(ledger, task, reported, context.script, context.place, failed=result.failed)
    context.edits = entered.edits
    return entered.changes


def _enter_commands(context: EventContext, task: Task, seen: Observation) -> set[Change]:
    script, changes = context.script, set()
    if intent.changes_environment(script):
        changes.add(Change.ENVIRONMENT)
    if context.intent is not Intent.CHECK and intent.switches_branch(script):
        checks.doubt_failures(context.session.ledger)
        changes.add(Change.WAIT)
    if task.episodes and intent.commits(script):
        relevance.note_commit(task)
    if task.episodes and intent.formats(script):
        episodes.note_formatting(task, seen.action)
    return changes


def _enter_attempt(context: EventContext, task: Task, seen: Observation, changes: set[Change]) -> None:
    paths = [edit.path for edit in context.edits]
    if paths and not seen.action.paths:  # a helper script made them
        shown = tuple(relative(path, context.place.project) for path in paths)
        context.seen = seen = structs.replace(seen, action=structs.replace(seen.action, paths=shown))
    tasks.note_attempt(task, seen.action, changes)
    episodes.note_attempt(task, seen.action, changes, paths)
