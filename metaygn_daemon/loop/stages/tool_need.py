"""Stage 4: which commands would prove this task, which of them is missing, and which checks are stale."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import NOTHING_DECLARED, CheckKind, UsualCommand
from metaygn_daemon.model.episodes import TaskType
from metaygn_daemon.model.session import Task
from metaygn_daemon.model.verdicts import Topology
from metaygn_daemon.session import checks, tasks

_NEEDS = {
    TaskType.BUGFIX: (CheckKind.TEST, CheckKind.SCRIPT),
    TaskType.FEATURE: (CheckKind.TEST, CheckKind.SCRIPT),
    TaskType.REFACTOR: (CheckKind.TEST, CheckKind.TYPECHECK, CheckKind.BUILD),
    TaskType.ARCHITECTURE: (CheckKind.TEST, CheckKind.TYPECHECK, CheckKind.BUILD),
    TaskType.SECURITY: (CheckKind.TEST,),
    TaskType.RELEASE: (CheckKind.TEST, CheckKind.BUILD),
    TaskType.RESEARCH: (),
}


def run(context: EventContext) -> None:
    task, ledger = context.task, context.session.ledger
    if context.facts.declared is not NOTHING_DECLARED:
        checks.set_done(ledger, context.facts.declared.done)
    if task is None:
        return
    # A check that has failed in this task is evidence for it, whatever the task's type.
    failed = [episode.last_check.kind for episode in task.episodes]
    tasks.add_needs(task, [*_NEEDS[task.type], *failed])
    if context.topology is Topology.HORIZONTAL:  # only the second pass asks
        context.stale = checks.stale_kinds(ledger)
    if context.event.call is None:  # a call that has yet to run gets no advice
        context.commands = _commands(context)
        context.missing = _missing(context, task)


def _commands(context: EventContext) -> dict[CheckKind, UsualCommand]:
    """What the project's files say comes before what has merely worked."""
    passed = {kind: UsualCommand(line) for kind, line in context.known.commands.items()}
    return passed | context.facts.declared.usual


def _missing(context: EventContext, task: Task) -> UsualCommand | None:
    for kind in task.needs:
        if kind in context.commands and not checks.of_kind(context.session.ledger, kind):
            return context.commands[kind]
    return None
