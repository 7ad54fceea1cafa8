"""Stage 2: risk and difficulty. A call that is about to run goes through the guard."""

import base64
import hashlib

from msgspec import structs

from metaygn_daemon.coach.calibration import is_entrenched
from metaygn_daemon.guard import DISCARD_RULES, GuardContext
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.topology import HIGH_RISK_TASKS
from metaygn_daemon.model.effects import AllowanceUsed
from metaygn_daemon.model.episodes import TaskType
from metaygn_daemon.model.events import EventKind, ToolCall, ToolKind
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.privacy.redact import redact

_DIFFICULTY = {
    TaskType.RESEARCH: 0.2,
    TaskType.BUGFIX: 0.35,
    TaskType.FEATURE: 0.4,
    TaskType.RELEASE: 0.4,
    TaskType.REFACTOR: 0.45,
    TaskType.SECURITY: 0.6,
    TaskType.ARCHITECTURE: 0.65,
}
FILES_NAMED = 3


def run(turn: EventContext) -> None:
    turn.session.ledger.shared_files.update(map(redact, turn.facts.changed_by_others))
    if turn.event.kind is EventKind.TOOL_CALL and turn.call is not None:
        _judge(turn, turn.call)
    task = turn.task
    if task and turn.new_task:
        task.difficulty = round(_DIFFICULTY[task.type] + min(0.2, len(task.goal) / 10_000), 2)
    turn.high_risk = (
        turn.guard is not None
        or (task is not None and task.type in HIGH_RISK_TASKS)
        or is_entrenched(turn.session.calibration)
    )


def allow_code(turn: EventContext, call: ToolCall) -> str:
    """Names this exact call in this session and folder."""
    what = call.command if call.kind is ToolKind.SHELL else sorted(call.arguments.items())
    digest = hashlib.sha256(repr((turn.session.id, turn.place.cwd, call.name, what)).encode()).digest()
    return base64.b32encode(digest[:5]).decode().lower()


def _judge(turn: EventContext, call: ToolCall) -> None:
    world, ledger = turn.world, turn.session.ledger
    scene = GuardContext(
        place=turn.place,
        high_friction=turn.high_friction,
        own_files=ledger.own_files,
        guarded_paths=world.guarded_paths,
        own_port=world.own_port,
        own_pid=world.own_pid,
        project_rules=turn.facts.project_rules,
    )
    if (verdict := world.guard.judge(call, scene)) is None:
        return
    code = allow_code(turn, call)
    if verdict.rule != "metaygn.allow-once" and world.history.is_allowed(code, turn.event.time):
        turn.effects.append(AllowanceUsed(code))
        turn.why = f"a person allowed this call once, past {verdict.rule}"
        return
    reason = verdict.reason
    if verdict.rule in DISCARD_RULES and (files := turn.facts.uncommitted):
        named = ", ".join(quote(path, 60) for path in files[:FILES_NAMED]) + ", …" * (
            len(files) > FILES_NAMED
        )
        reason += f" Uncommitted now: {counted(len(files), 'file')} ({named})."
    turn.guard, turn.allow_code = structs.replace(verdict, reason=redact(reason)), code
