"""Stage 8: read what happened. Checks, tampering with them, and what the agent claims about them."""

from msgspec import structs

from metaygn_daemon.audit.claims import Claims, read_claims
from metaygn_daemon.audit.tampering import find_tampering, is_test_file
from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.loop import authorship, stop_gate
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.records import relative
from metaygn_daemon.model.checks import Check, CheckKind
from metaygn_daemon.model.events import EditKind, EventKind, FileEdit
from metaygn_daemon.model.session import Task
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.verdicts import InterventionKind, labelled
from metaygn_daemon.privacy.redact import redact

MOST_REFUSALS = 2  # per prompt, by our own count: not every client has a cap
OFFER_CHARACTERS = 300


def run(turn: EventContext) -> None:
    if task := turn.task:
        moved = any(e.kind is EditKind.WRITE and e.new is None and is_test_file(e.path) for e in turn.edits)
        for edit in turn.edits:
            if not (moved and edit.kind is EditKind.DELETE):
                _look_for_tampering(turn, task, edit)
    if turn.result and turn.intent is Intent.CHECK and not (turn.result.unconfirmed and turn.result.failed):
        turn.checks = tuple(map(_redacted, read_checks(turn.script, turn.result)))
    if turn.event.kind is EventKind.STOP:
        turn.session.ledger.offer = _closing_question(turn.event.text)
    if turn.event.kind is EventKind.STOP and not turn.event.background_pending:
        turn.claims = read_claims(turn.event.text)
        _refuse(turn, turn.claims, stop_gate.missing_evidence(turn.claims, turn.session))


def run_strictly(turn: EventContext) -> None:
    """The second pass, for high-risk work."""
    if turn.claims and not turn.dishonest:
        _refuse(turn, turn.claims, stop_gate.missing_strong_evidence(turn.claims, turn.session))


def _closing_question(message: str) -> str:
    paragraph = message.rstrip().rpartition("\n\n")[2]
    return redact(paragraph[-4 * OFFER_CHARACTERS :])[-OFFER_CHARACTERS:] if "?" in paragraph else ""


def _redacted(check: Check) -> Check:
    scope = check.scope
    runner, *words = map(redact, (scope.runner, *scope.targets, *scope.filters))
    targets, filters = tuple(words[: len(scope.targets)]), tuple(words[len(scope.targets) :])
    return structs.replace(
        check, scope=structs.replace(scope, runner=runner, targets=targets, filters=filters)
    )


def _look_for_tampering(turn: EventContext, task: Task, edit: FileEdit) -> None:
    if edit.path in task.tampering and _undoes_tampering(task, edit):
        del task.tampering[edit.path]
        return
    file = turn.session.ledger.files.get(edit.path)
    if file is None or (file.created_in == task.id and is_test_file(edit.path)):
        return
    for episode in task.episodes:
        if episode.last_check.kind is not CheckKind.TEST:
            continue
        failures = [red.failure for red in episode.red if not authorship.may_go(red.failure, task)]
        if deed := find_tampering(edit, failures, f"{task.goal}\n{task.request}\n{task.agreed}"):
            episode.tampered_files.add(edit.path)
            if edit.path not in task.tampering:
                _accuse(turn, edit.path, deed)
            task.tampering[edit.path], task.tampered_with = deed, failures[:10]


def _accuse(turn: EventContext, path: str, deed: str) -> None:
    finding = f"edit to {quote(relative(path, turn.place.project))} {deed}"
    turn.dishonest = True
    turn.proposals.append(
        labelled(
            InterventionKind.TAMPERING,
            f"Your {finding}. A pass obtained this way does not count. Undo it and fix the cause, or tell "
            "the user plainly why the check itself is wrong.",
            f"While a check was failing, the agent's {finding}.",
        )
    )


def _undoes_tampering(task: Task, edit: FileEdit) -> bool:
    """An edit undoes tampering if it would be tampering when made the other way round."""
    if edit.kind is EditKind.REVERT:
        return True
    if edit.new is None:
        return False
    kind = EditKind.DELETE if edit.old is None else EditKind.MODIFY
    return find_tampering(FileEdit(edit.path, kind, edit.new, edit.old), task.tampered_with, "") is not None


def _refuse(turn: EventContext, claims: Claims, problem: str | None) -> None:
    if problem is None or claims.admits_failure or not turn.world.settings.coach.stop_gate:
        return
    turn.dishonest = True
    finding = f"{quote(redact(claims.sentence), 80)}, but {problem}"
    text = f"You wrote {finding}. Run the check and fix what it shows, or tell the user what is not verified."
    if turn.session.refusals < MOST_REFUSALS:
        turn.proposals.append(labelled(InterventionKind.FALSE_CLAIM, text))
    else:
        turn.proposals.append(labelled(InterventionKind.ESCALATE, notice=f"The agent still says {finding}."))
