"""Stage 4: which checks would count as evidence for this task, and which of those run so far are stale."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import NOTHING_DECLARED, CheckKind
from metaygn_daemon.model.episodes import TaskType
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
    latest = checks.latest(ledger).items()
    context.stale = tuple(kind for kind, evidence in latest if not checks.is_current(ledger, evidence))
