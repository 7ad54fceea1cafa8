"""Stage 1: the task's type from a prompt, and the intent of a tool call."""

from metaygn_daemon.audit.consent import allows_silencing
from metaygn_daemon.coach import fatigue
from metaygn_daemon.coach.prompts import is_acknowledgement, task_type
from metaygn_daemon.loop import attention
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.intent import intent_of
from metaygn_daemon.loop.records import observe
from metaygn_daemon.loop.tasks import GOAL_CHARACTERS, start_task
from metaygn_daemon.loop.topology import HIGH_RISK_TASKS
from metaygn_daemon.model.events import EventKind, ToolCall, ToolKind
from metaygn_daemon.model.session import Change, Task, Work
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.shell import analyse


def run(turn: EventContext) -> None:
    if turn.event.kind is EventKind.PROMPT:
        _prompt(turn)
    elif turn.call is not None:
        _call(turn, turn.call)


def _prompt(turn: EventContext) -> None:
    session, event = turn.session, turn.event
    session.refusals = 0
    session.streaks.clear()
    ledger, go_ahead = session.ledger, is_acknowledgement(event.text)
    if task := turn.task:
        _follow_up(turn, task, go_ahead=go_ahead)
    else:
        task = start_task(session, event.text, event.time)
        turn.new_task = True
    if go_ahead and ledger.offer and not event.text.lstrip().startswith("/"):
        task.agreed = ledger.offer
    if task.tampering and allows_silencing(ledger.offer if go_ahead else task.request):
        task.tampering.clear()
    ledger.offer, ledger.work, ledger.stashed = "", Work.NONE, False
    if turn.world.settings.fatigue.enabled and event.time is not None:
        fatigue.note_prompt(session.fatigue, event.text, event.time, turn.facts.local_hour)


def _follow_up(turn: EventContext, task: Task, *, go_ahead: bool) -> None:
    if not (go_ahead and task.request):
        task.request = excerpt(turn.event.text, GOAL_CHARACTERS)
        attention.note_request(task)
    task.goal = turn.session.ledger.last_goal = task.goal or task.request
    task.interruptions += bool(task.episodes)
    task.hints_told.clear()
    for episode in task.episodes:
        episode.changes.add(Change.WAIT)
    if (follow_up := task_type(task.request)) in HIGH_RISK_TASKS:
        task.type = follow_up


def _call(turn: EventContext, call: ToolCall) -> None:
    if turn.task is None:
        start_task(turn.session, "", turn.event.time)
        turn.new_task = True
    if call.kind is ToolKind.SHELL:
        turn.script = analyse(call.command, turn.place)
    turn.intent = intent_of(call, turn.script)
    turn.seen = observe(call, turn.script, turn.result, turn.place.project, check=turn.intent is Intent.CHECK)
