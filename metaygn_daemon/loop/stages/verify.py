"""Stage 8: read checks, audit edits, and hold claims to the evidence. Episodes open and close here."""

from metaygn_daemon.audit.claims import Claims, read_claims
from metaygn_daemon.loop import results, stop_gate
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.verdicts import InterventionKind, labelled
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import stopped_calls, tampering, tasks
from metaygn_daemon.shell.paths import relative

MOST_REFUSALS = 2  # per prompt, by our own count: not every client has a cap


def run(context: EventContext) -> None:
    if context.event.kind is EventKind.STOP:
        _verify_stop(context)
    else:
        _verify_result(context)


def run_strictly(context: EventContext) -> None:
    """The second pass, for high-risk work."""
    if context.claims and not context.dishonest:
        _refuse(context, context.claims, stop_gate.missing_strong_evidence(context.claims, context.session))


def _verify_result(context: EventContext) -> None:
    task, seen, result = context.task, context.seen, context.result
    if not (task and seen and result):
        return
    for path, deed in tampering.enter(context.session.ledger, task, context.edits):
        _accuse(context, path, deed)
    results.enter(context, task, seen, result)
    if not result.unconfirmed:
        only_reads = context.intent is Intent.READ
        context.closed_stops += stopped_calls.note_result(
            task, context.event.agent_id, seen, only_reads=only_reads
        )


def _verify_stop(context: EventContext) -> None:
    tasks.note_offer(context.session.ledger, context.event.text)
    if not context.event.background_pending:
        context.claims = read_claims(context.event.text)
        _refuse(context, context.claims, stop_gate.missing_evidence(context.claims, context.session))


def _accuse(context: EventContext, path: str, deed: str) -> None:
    finding = f"edit to {quote(relative(path, context.place.project))} {deed}"
    context.dishonest = True
    context.proposals.append(
        labelled(
            InterventionKind.TAMPERING,
            f"Your {finding}. A pass obtained this way does not count. Undo it and fix the cause, or tell "
            "the user plainly why the check itself is wrong.",
            f"While a check was failing, the agent's {finding}.",
        )
    )


def _refuse(context: EventContext, claims: Claims, problem: str | None) -> None:
    if problem is None or claims.admits_failure or not context.world.settings.coach.stop_gate:
        return
    context.dishonest = True
    finding = f"{quote(redact(claims.sentence), 80)}, but {problem}"
    text = f"You wrote {finding}. Run the check and fix what it shows, or tell the user what is not verified."
    if context.session.refusals < MOST_REFUSALS:
        context.proposals.append(labelled(InterventionKind.FALSE_CLAIM, text))
    else:
        context.proposals.append(
            labelled(InterventionKind.ESCALATE, notice=f"The agent still says {finding}.")
        )
