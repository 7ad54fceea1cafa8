"""Stage 6: the approach to recommend for this risk and difficulty, and the style of critique."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.policy import Approach


def run(context: EventContext) -> None:
    policy, vector = context.session.policy, context.session.vector
    # Observing suits a simple problem and isolating a tangled one. Undoing suits high stakes or confusion.
    fit = {
        Approach.OBSERVE: policy.observe_weight * (1 - vector.complexity),
        Approach.ISOLATE: policy.isolate_weight * vector.complexity,
        Approach.RETHINK: policy.rethink_weight * (1 - vector.coherence + 0.3 * context.high_risk),
    }
    context.approach = max(fit, key=fit.__getitem__)
    context.style = policy.style
