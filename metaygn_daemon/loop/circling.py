"""Notice the loops that have no red check, and say what they are."""

from collections.abc import Sequence

from metaygn_daemon.loop import intent
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.episodes import Observation
from metaygn_daemon.model.events import FileEdit, ToolResult
from metaygn_daemon.model.session import Purpose
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.verdicts import Intervention, InterventionKind, labelled
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import repetition, streaks
from metaygn_daemon.session.repetition import READS_IN_A_LOOP, Loop, Pattern
from metaygn_daemon.shell.paths import relative

_MESSAGES = {
    Pattern.FILE: (
        "You are going in a circle: you have now put {} back to the same content twice, by the same steps. "
        "Write down what each version gets wrong before you edit it again."
    ),
    Pattern.PACKAGE: (
        "You are going in a circle: you have now made the same change to the package {} three times, and "
        "reversed it in between. Write down what needs it each way before you change it again."
    ),
    Pattern.READ: (
        f"{{}} has given the same answer {READS_IN_A_LOOP} times, and you have only read in between. "
        "Act on that answer, look elsewhere, or tell the user what is missing."
    ),
}


def follow_edits(context: EventContext, edits: Sequence[FileEdit], purpose: Purpose) -> None:
    """Stashing, formatting and a check's by-products go back and forth by their nature."""
    if purpose is not Purpose.WORK:
        return
    for edit in edits:
        _keep(context, repetition.note_edit(context.session, context.event.agent_id, edit))


def follow_call(context: EventContext, result: ToolResult, seen: Observation) -> None:
    session, agent_id, script = context.session, context.event.agent_id, context.script
    if context.intent is Intent.READ:
        polls = bool(session.ledger.background) or intent.watches(script, result.call.reads or script.reads)
        if not polls:
            _keep(context, repetition.note_read(session, agent_id, result, seen.call))
        return
    if not streaks.changes_nothing(result):
        repetition.forget_reads(session, agent_id)
    if context.intent is Intent.CHECK or not result.failed:
        for name, version in intent.package_changes(script).items():
            _keep(context, repetition.note_package(session, agent_id, redact(name), version))


def message(loop: Loop, project: str) -> Intervention:
    subject = relative(loop.subject, project) if loop.pattern is Pattern.FILE else loop.subject
    return labelled(InterventionKind.LOCK_IN, _MESSAGES[loop.pattern].format(quote(subject)))


def _keep(context: EventContext, loop: Loop | None) -> None:
    context.loop = context.loop or loop
