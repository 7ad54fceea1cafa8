"""Stage 3: what is known of this project: earlier work, and how often such a task has ended verified."""

from metaygn_daemon.loop import remembering
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.session import confidence, tasks


def run(context: EventContext) -> None:
    remembering.recall(context)
    task = context.task
    if task is None or task.competence is not None:
        return
    verified, ended = context.world.history.track_record(context.session.project, task.type)
    competence = round((verified + 1) / (ended + 2), 3)  # Laplace's rule: a half, with no record
    tasks.set_competence(task, competence)
    confidence.start(context.session, competence, task.difficulty)
