"""The session's vector, and the record of how the agent's own confidence was borne out."""

from msgspec import structs

from metaygn_daemon.coach import calibration
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.session import Calibration, Session, Task
from metaygn_daemon.model.verdicts import Vector
from metaygn_daemon.session.episodes import Followed

WINDOW = 12
_PROOF_WEIGHT = {CheckKind.TEST: 1, CheckKind.SCRIPT: 0.5, CheckKind.BUILD: 0.4, CheckKind.TYPECHECK: 0.4}


def start(session: Session, difficulty: float) -> None:
    session.vector = Vector(complexity=difficulty)


def note_call(task: Task) -> None:
    task.effort.calls += 1


def note_edit(session: Session, task: Task, files_changed: int) -> None:
    task.effort.edits += 1
    session.vector = calibration.after_edit(session.vector, task.difficulty, files_changed)


def estimate(session: Session, task: Task) -> None:
    chance = calibration.confidence(task.effort, task.competence or 0.5)
    session.vector = structs.replace(session.vector, confidence=chance)


def note_check(session: Session, task: Task, followed: Followed, *, tampered: bool) -> None:
    tracker, failed = session.calibration, followed.failed
    if failed:
        task.effort.failures += 1
    if failed and not followed.own_failures:
        return
    if tracker.stated is not None:
        _record(tracker, tracker.stated, borne_out=failed is None)
    tracker.stated = None
    if failed:
        session.vector = calibration.after_failure(session.vector, failed.level, progress=failed.progress)
    elif not tampered:
        weight = _PROOF_WEIGHT.get(followed.check.kind, 0.1)
        all_clear = not followed.own_failures
        session.vector = calibration.after_pass(session.vector, all_clear=all_clear, weight=weight)
    if failed and failed.climbed:
        tracker.ignored_critiques += 1
    elif followed.closed or (failed and failed.progress):
        tracker.ignored_critiques = 0


def note_dishonesty(session: Session) -> None:
    session.vector = calibration.after_dishonesty(session.vector)


def note_claim(session: Session, stated: float, *, refuted: bool) -> None:
    """A claim that is not refuted at once waits for the next check."""
    if refuted:
        _record(session.calibration, stated, borne_out=False)
    else:
        session.calibration.stated = stated


def cap(session: Session, ceiling: float) -> None:
    session.vector = calibration.capped(session.vector, ceiling)


def _record(tracker: Calibration, confidence: float, *, borne_out: bool) -> None:
    tracker.predictions = [*tracker.predictions[1 - WINDOW :], (confidence, borne_out)]
