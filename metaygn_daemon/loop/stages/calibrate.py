"""Stage 9: move the vector and the overconfidence tracker by what was just read."""

from metaygn_daemon.coach.calibration import WARNING_PENALTY
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.claims import ClaimKind
from metaygn_daemon.session import confidence, edits, findings

UNHEDGED_CLAIM = 0.9  # the confidence of an agent that simply says it is done
DISHONEST_CEILING = 0.1
_OF_SUCCESS = frozenset({ClaimKind.PASSES, ClaimKind.WORKS, ClaimKind.IMPLEMENTED, ClaimKind.DONE})


def run(context: EventContext) -> None:
    session, task, report = context.session, context.task, context.closing
    tampered = bool(findings.tampering(session.ledger))
    if task:
        if context.edits:
            confidence.note_edit(session, task, edits.count_changed(session.ledger, task))
        for followed in context.followed:
            confidence.note_check(session, task, followed, tampered=tampered)
        confidence.estimate(session, task)
    if context.dishonest:
        confidence.note_dishonesty(session)
    if report and any(claim.kind in _OF_SUCCESS for claim in report.claims):
        confidence.note_claim(session, report.confidence or UNHEDGED_CLAIM, refuted=context.dishonest)
    if context.dishonest or tampered:
        confidence.cap(session, DISHONEST_CEILING)
    penalty = WARNING_PENALTY * session.fatigue.plasticity_warnings
    confidence.cap(session, max(0.3, 1 - penalty))


def run_strictly(context: EventContext) -> None:
    """The second pass: confidence may not run ahead of the evidence, least of all stale evidence."""
    ceiling = 0.85
    if context.stale and not context.checks:
        ceiling = 0.4
    confidence.cap(context.session, min(context.session.vector.grounding, ceiling))
