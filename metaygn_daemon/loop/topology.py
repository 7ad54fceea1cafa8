"""How much of the loop an event needs. The guard has already spoken, so routing cannot change that."""

from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.episodes import TaskType
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.verdicts import Topology

HIGH_RISK_TASKS = frozenset({TaskType.SECURITY, TaskType.RELEASE})
_NOTHING_TO_JUDGE = frozenset({EventKind.OTHER, EventKind.WAITING, EventKind.TOOL_BATCH})


def choose(turn: EventContext) -> Topology:
    if turn.guard or turn.high_friction:
        return Topology.HORIZONTAL
    if _is_low_risk(turn):
        return Topology.SINGLE
    return Topology.HORIZONTAL if turn.high_risk else Topology.VERTICAL


def _is_low_risk(turn: EventContext) -> bool:
    if turn.call is None:
        return turn.event.kind in _NOTHING_TO_JUDGE
    if turn.intent is not Intent.READ:
        return False
    if turn.result is None:
        return True
    budget = turn.world.settings.budget
    watching = budget.tokens or budget.minutes or budget.cost_usd or (turn.task and turn.task.stops)
    return not (turn.result.failed or watching)
