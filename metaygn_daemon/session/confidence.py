"""The session's vector, and the record of how its confidence was borne out."""

from metaygn_daemon.coach import calibration
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.session import Calibration, Session
from metaygn_daemon.model.verdicts import Vector
from metaygn_daemon.session.episodes import Followed

WINDOW = 12
_PROOF_WEIGHT = {CheckKind.TEST: 1, CheckKind.SCRIPT: 0.5, CheckKind.BUILD: 0.4, CheckKind.TYPECHECK: 0.4}


def start(session: Session, competence: float, difficulty: float) -> None:
    session.vector = Vector(confidence=round(0.3 + 0.4 * competence, 3), complexity=difficulty)


def note_edit(session: Session, difficulty: float, files_changed: int) -> None:
    session.vector = calibration.after_edit(session.vector, difficulty, files_changed)


def note_check(session: Session, followed: Followed, *, tampered: bool) -> None:
    tracker, failed = session.calibration, followed.failed
    if failed and not followed.own_failures:
        return
    _record(tracker, tracker.stated or session.vector.confidence, borne_out=failed is None)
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
