"""Stage 3: how often this kind of task has ended verified in this project. It sets the opening confidence."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.session import confidence, tasks


def run(context: EventContext) -> None:
    task = context.task
    if task is None or task.competence is not None:
        return
    verified, ended = context.world.history.track_record(context.session.project, task.type)
    competence = round((verified + 1) / (ended + 2), 3)  # Laplace's rule: a half, with no record
    tasks.set_competence(task, competence)
    confidence.start(context.session, competence, task.difficulty)
