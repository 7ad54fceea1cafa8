"""Stage 2: risk and difficulty. A call that is about to run goes through the guard."""

import base64
import hashlib
import shlex
from collections.abc import Sequence

from msgspec import structs

from metaygn_daemon.coach.calibration import is_entrenched
from metaygn_daemon.guard import GuardContext
from metaygn_daemon.guard.stakes import name_files
from metaygn_daemon.loop import guard_memory
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.whole_call import whole_call
from metaygn_daemon.model.effects import AllowanceUsed, StopDetails, StoppedCall, StoppedCallRan
from metaygn_daemon.model.episodes import HIGH_RISK_TASKS
from metaygn_daemon.model.events import EventKind, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.text import one_line, quote
from metaygn_daemon.model.verdicts import GuardVerdict, InterventionKind, Permission, labelled
from metaygn_daemon.privacy.redact import hide_known, redact
from metaygn_daemon.session import instructions, saved_copies, stopped_calls, tasks

_GUARD_FAILED = GuardVerdict(
    Permission.ASK,
    "guard.failed",
    "MetaYGN could not finish checking this call, so a person should. `metaygn doctor` shows the fault.",
)


def run(context: EventContext) -> None:
    session, task = context.session, context.task
    if context.facts.workspace:
        saved_copies.note_changes(session, context.facts.workspace.changes)
    if context.event.kind is EventKind.TOOL_CALL and context.call is not None:
        _judge(context, context.call)
    elif context.result and session.stopped:
        _note_if_approved(context, context.result)
    if task and context.new_task:
        tasks.estimate_difficulty(task)
    risky_task = task is not None and task.type in HIGH_RISK_TASKS
    context.high_risk = context.guard is not None or risky_task or is_entrenched(session.calibration)


def ask_unchecked(context: EventContext) -> None:
    """The answer when the guard has not finished. It stands even if the rest of this fails too."""
    context.guard = _GUARD_FAILED
    if context.call:
        _stop_unless_allowed(context, context.call, [_GUARD_FAILED])


def _judge(context: EventContext, call: ToolCall) -> None:
    world, call = context.world, guard_memory.with_remembered_files(context, call)
    surroundings = GuardContext(
        place=context.place,
        high_friction=context.high_friction,
        own_files=context.session.ledger.own_files,
        guarded_paths=world.guarded_paths,
        own_port=world.own_port,
        own_pid=world.own_pid,
        project_rules=context.facts.project_rules,
        session_id=context.session.id,
        stakes=context.facts.stakes,
        created_files=context.session.ledger.created_files if call.files else (),
        secret_copies=context.session.ledger.secret_copies,
        refused=tuple(context.session.ledger.refused),
        may_skip_hooks=guard_memory.may_skip_hooks(context),
    )
    objections, saved = world.guard.judgement(call, surroundings)
    objections = [structs.replace(each, reason=redact(each.reason)) for each in objections]
    if verdict_on_instructions := _keep_to_instructions(context, call):
        objections.append(verdict_on_instructions)
    if objections:
        _stop_unless_allowed(context, call, objections)
    if saved and not context.guard:
        _announce(context, call, saved)


def _keep_to_instructions(context: EventContext, call: ToolCall) -> GuardVerdict | None:
    settings, ledger = context.world.settings, context.session.ledger
    if not (ledger.instructions and settings.guard.enabled and settings.memory.instructions):
        return None
    broken = instructions.broken_by(ledger, call, context.script, context.place.project)
    if broken is None:
        return None
    reason = f"The user said {quote(broken.words, 200)}, and this call goes against that. Ask them first."
    return GuardVerdict(Permission.ASK, "instruction.broken", reason)


def _announce(context: EventContext, call: ToolCall, saved: Sequence[str]) -> None:
    news = saved_copies.take_unannounced(context.session, saved)
    if not news:
        return
    files = name_files(news, context.place.project)
    undo = shlex.join(["metaygn", "undo", "--session", context.session.id, "--call", call.id or ""])
    notice = (
        f"This call would delete or replace {files}, so a copy is saved. To undo it: {one_line(undo, 600)}"
    )
    context.said += (labelled(InterventionKind.SAVED, notice=notice),)


def _stop_unless_allowed(context: EventContext, call: ToolCall, objections: list[GuardVerdict]) -> None:
    code, verdict = _allow_code(context, call), objections[0]
    stopped_calls.remember(context.session, code, verdict.rule)
    if verdict.rule != "metaygn.allow-once" and context.world.history.is_allowed(code, context.event.time):
        context.guard = None
        context.effects.append(AllowanceUsed(code))
        context.why = f"a person allowed this call once, past {verdict.rule}"
        return
    context.guard, context.allow_code = verdict, code
    session, task, seen = context.session, context.task, context.seen
    if seen:
        given = tuple(each.as_given(can_ask=context.event.can_ask) for each in objections)
        # Without the guard's analysis, nothing tells which of the call's words are secret.
        whole = None if verdict is _GUARD_FAILED else whole_call(call, context.script)
        details = StopDetails(whole, redact(context.place.cwd), given)
        context.effects.append(
            StoppedCall(code, session.id, seen.call, given[0], context.event.time, details)
        )
    # A fault of ours is no mistake of the agent's, and so no episode.
    if task and seen and verdict is not _GUARD_FAILED:
        context.closed_stops += stopped_calls.note_stop(
            session, task, context.event, seen, context.script, verdict
        )


def _note_if_approved(context: EventContext, result: ToolResult) -> None:
    """A refusal can look like a failed command, but has no exit status."""
    may_be_refusal = result.failed and result.exit_code is None
    if result.unconfirmed or may_be_refusal:
        return
    code = _allow_code(context, result.call)
    context.approved = stopped_calls.take_approved(context.session, code)
    if context.approved:
        context.effects.append(StoppedCallRan(code))


def _allow_code(context: EventContext, call: ToolCall) -> str:
    """Names this exact call in this session and folder."""
    what = call.command if call.kind is ToolKind.SHELL else sorted(call.arguments.items())
    whole = repr((context.session.id, context.place.cwd, call.name, what))
    named = hide_known(whole)
    if named != whole:  # the code is stored, so it may depend on a secret's length but not on its text
        named += str(len(whole))
    digest = hashlib.sha256(named.encode()).digest()
    return base64.b32encode(digest[:5]).decode().lower()
