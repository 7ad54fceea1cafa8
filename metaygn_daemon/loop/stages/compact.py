"""Stage 10: say again what a compaction has taken out of the agent's context."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.verdicts import InterventionKind, labelled
from metaygn_daemon.session import instructions, tasks
from metaygn_daemon.session.recap import open_work


def run(context: EventContext) -> None:
    if not context.event.resumed:
        return
    if context.task:
        tasks.forget_hints(context.task)
    reminder = instructions.reminder(context.session.ledger)
    if reminder and context.world.settings.memory.instructions:
        context.asides += (labelled(InterventionKind.CONTEXT, reminder),)
    lines = open_work(context.session)
    if lines:
        text = "\n".join(["Where this task stands:", *lines])
        context.proposals.append(labelled(InterventionKind.CONTEXT, text))
