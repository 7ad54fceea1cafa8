"""How much of the loop an event needs. The guard has already spoken, so routing cannot change that."""

from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.verdicts import Topology

_NOTHING_TO_JUDGE = frozenset({EventKind.OTHER, EventKind.WAITING, EventKind.TOOL_BATCH})


def choose(context: EventContext) -> Topology:
    if context.guard or context.high_friction or context.facts.proofs:
        return Topology.HORIZONTAL
    if _is_low_risk(context):
        return Topology.SINGLE
    return Topology.HORIZONTAL if context.high_risk else Topology.VERTICAL


def _is_low_risk(context: EventContext) -> bool:
    workspace = context.facts.workspace
    if workspace and workspace.changes:
        return False
    if context.call is None:
        return context.event.kind in _NOTHING_TO_JUDGE
    if context.intent is not Intent.READ:
        return False
    if context.result is None:
        return True
    if context.result.failed:
        return False
    budget = context.world.settings.budget
    if any((budget.tokens, budget.minutes, budget.cost_usd)):
        return False
    # A stopped call's episode ends when that call runs after all, even if it only reads.
    return not (context.task and context.task.stops)
