"""Stage 3: what is known of this project: earlier work, its checks, its flaky tests and its track record."""

from metaygn_daemon.loop import remembering
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.session import confidence, tasks


def run(context: EventContext) -> None:
    remembering.recall(context)
    session, task, history = context.session, context.task, context.world.history
    if task is None:
        return
    has_checked = context.intent is Intent.CHECK and context.result is not None
    if has_checked or context.event.kind is EventKind.STOP:
        context.known = history.known_checks(session.project)
    if task.competence is None:
        verified, ended = history.track_record(session.project, task.type)
        tasks.set_competence(task, round((verified + 1) / (ended + 2), 3))  # Laplace's rule
        confidence.start(session, task.difficulty)
