"""Stage 2: risk and difficulty. A call that is about to run goes through the guard."""

import base64
import hashlib

from msgspec import structs

from metaygn_daemon.coach.calibration import is_entrenched
from metaygn_daemon.guard import DISCARD_RULES, GuardContext
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.effects import AllowanceUsed, StoppedCall
from metaygn_daemon.model.episodes import HIGH_RISK_TASKS
from metaygn_daemon.model.events import EventKind, ToolCall, ToolKind
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.model.verdicts import GuardVerdict, Permission
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import edits, stopped_calls, tasks

FILES_NAMED = 3
_GUARD_FAILED = GuardVerdict(
    Permission.ASK,
    "guard.failed",
    "MetaYGN could not finish checking this call, so a person should. `metaygn doctor` shows the fault.",
)


def run(context: EventContext) -> None:
    session, task = context.session, context.task
    edits.note_changes_by_others(session.ledger, context.facts.changed_by_others)
    if context.event.kind is EventKind.TOOL_CALL and context.call is not None:
        _judge(context, context.call)
    if task and context.new_task:
        tasks.estimate_difficulty(task)
    risky_task = task is not None and task.type in HIGH_RISK_TASKS
    context.high_risk = context.guard is not None or risky_task or is_entrenched(session.calibration)


def ask_unchecked(context: EventContext) -> None:
    """The answer when the guard has not finished. It stands even if the rest of this fails too."""
    context.guard = _GUARD_FAILED
    if context.call:
        _stop_unless_allowed(context, context.call, _GUARD_FAILED)


def _judge(context: EventContext, call: ToolCall) -> None:
    world = context.world
    surroundings = GuardContext(
        place=context.place,
        high_friction=context.high_friction,
        own_files=context.session.ledger.own_files,
        guarded_paths=world.guarded_paths,
        own_port=world.own_port,
        own_pid=world.own_pid,
        project_rules=context.facts.project_rules,
    )
    verdict = world.guard.judge(call, surroundings)
    if verdict is None:
        return
    reason = verdict.reason
    if verdict.rule in DISCARD_RULES and context.facts.uncommitted:
        reason += _name_uncommitted(context.facts.uncommitted)
    _stop_unless_allowed(context, call, structs.replace(verdict, reason=redact(reason)))


def _stop_unless_allowed(context: EventContext, call: ToolCall, verdict: GuardVerdict) -> None:
    code = _allow_code(context, call)
    if verdict.rule != "metaygn.allow-once" and context.world.history.is_allowed(code, context.event.time):
        context.guard = None
        context.effects.append(AllowanceUsed(code))
        context.why = f"a person allowed this call once, past {verdict.rule}"
        return
    context.guard, context.allow_code = verdict, code
    session, task, seen = context.session, context.task, context.seen
    if seen:
        context.effects.append(StoppedCall(code, session.id, seen.call, verdict, context.event.time))
    # A fault of ours is no mistake of the agent's, and so no episode.
    if task and seen and verdict is not _GUARD_FAILED:
        context.closed_stops += stopped_calls.note_stop(session, task, context.event, seen, verdict)


def _allow_code(context: EventContext, call: ToolCall) -> str:
    """Names this exact call in this session and folder."""
    what = call.command if call.kind is ToolKind.SHELL else sorted(call.arguments.items())
    digest = hashlib.sha256(repr((context.session.id, context.place.cwd, call.name, what)).encode()).digest()
    return base64.b32encode(digest[:5]).decode().lower()


def _name_uncommitted(files: tuple[str, ...]) -> str:
    names = [quote(path, 60) for path in files[:FILES_NAMED]]
    if len(files) > FILES_NAMED:
        names.append("…")
    return f" Uncommitted now: {counted(len(files), 'file')} ({', '.join(names)})."
