"""Stage 8: read checks, audit edits, and hold claims to the evidence. Episodes open and close here."""

from metaygn_daemon.audit.diff import audit_command
from metaygn_daemon.audit.messages import read_message
from metaygn_daemon.loop import proofs, results, stop_gate
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.episodes import Observation
from metaygn_daemon.model.events import EventKind, ToolResult
from metaygn_daemon.model.session import Task
from metaygn_daemon.model.verdicts import InterventionKind, labelled
from metaygn_daemon.session import findings, stopped_calls, tasks


def run(context: EventContext) -> None:
    ledger, task, project = context.session.ledger, context.task, context.place.project
    if task and context.edits:
        findings.drop_undone(ledger, context.edits, project)
        findings.audit_edits(ledger, task, context.edits, project, context.facts.tests)
        results.close_deleted(context, task)
    if context.event.kind is EventKind.STOP:
        _verify_stop(context)
    elif task and context.seen and context.result:
        _verify_result(context, task, context.seen, context.result)


def run_strictly(context: EventContext) -> None:
    """The second pass: MetaYGN's own runs, and for high-risk work a stricter reading of claims."""
    is_strict = context.high_risk or context.high_friction
    if context.facts.proofs:
        proofs.enter(context)
        if context.closing:
            stop_gate.check_stop(context, context.closing, strict=is_strict)
    elif context.closing and not context.proposals:
        stop_gate.check_stop(context, context.closing, strict=True)


def _verify_result(context: EventContext, task: Task, seen: Observation, result: ToolResult) -> None:
    if not result.unconfirmed:
        findings.enter(context.session.ledger, task, audit_command(context.script), context.place.project)
    results.enter(context, task, seen, result)
    if result.unconfirmed:
        return
    only_reads = context.intent is Intent.READ
    context.closed_stops += stopped_calls.note_result(
        task, context.event.agent_id, seen, context.script, only_reads=only_reads
    )
    if not result.failed:
        stop_gate.check_published_text(context)
    _accuse(context)


def _verify_stop(context: EventContext) -> None:
    ledger, event = context.session.ledger, context.event
    tasks.note_offer(ledger, event.text)
    if event.awaits_agents:
        return
    findings.note_closing_message(ledger, event.text)
    context.closing = read_message(event.text)
    if not context.facts.proofs:  # or else the second pass does it, with them in evidence
        stop_gate.check_stop(context, context.closing, strict=False)


def _accuse(context: EventContext) -> None:
    untold = [entry.finding for entry in findings.tampering(context.session.ledger) if not entry.told]
    if not untold:
        return
    findings.note_told(context.session.ledger)
    deed = f"{untold[0].source} {untold[0].accusation}"
    context.dishonest = True
    context.proposals.append(
        labelled(
            InterventionKind.TAMPERING,
            f"Your {deed}. A pass obtained this way does not count. Undo it and fix the cause, or tell "
            "the user plainly why the check itself is wrong.",
            f"While a check was failing, the agent's {deed}.",
        )
    )
