"""Stage 3: how often this kind of task has ended verified in this project. It sets the opening confidence."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.verdicts import Vector


def run(turn: EventContext) -> None:
    if (task := turn.task) is None or task.competence is not None:
        return
    verified, ended = turn.world.history.track_record(turn.session.project, task.type)
    task.competence = round((verified + 1) / (ended + 2), 3)  # Laplace's rule: a half, with no record
    turn.session.vector = Vector(confidence=round(0.3 + 0.4 * task.competence, 3), complexity=task.difficulty)
