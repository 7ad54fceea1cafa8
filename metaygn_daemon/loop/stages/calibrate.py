"""Stage 9: move the plasticity counters, the vector and the entropy tracker by what was just read."""

from metaygn_daemon.coach import calibration
from metaygn_daemon.loop import episodes, evidence
from metaygn_daemon.loop.context import EventContext, FailedCheck
from metaygn_daemon.loop.intent import runs_without_the_work
from metaygn_daemon.loop.records import Observation
from metaygn_daemon.loop.tasks import has_own_failures
from metaygn_daemon.model.checks import Check, CheckKind, Status
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.model.session import Task

UNHEDGED_CLAIM = 0.9  # the confidence of an agent that simply says it is done
_PROOF_WEIGHT = {CheckKind.TEST: 1, CheckKind.SCRIPT: 0.5, CheckKind.BUILD: 0.4, CheckKind.TYPECHECK: 0.4}


def run(turn: EventContext) -> None:
    session, task = turn.session, turn.task
    if task and turn.edits:
        files = sum(file.edit > task.edits_at_start for file in session.ledger.files.values())
        session.vector = calibration.after_edit(session.vector, task.difficulty, files)
    if task and turn.seen and turn.result:
        evidence.enter_hearsay(turn, turn.seen, turn.result)
        _enter_checks(turn, task, turn.seen, turn.result)
    if turn.dishonest:
        session.vector = calibration.after_dishonesty(session.vector)
    if (claims := turn.claims) and (claims.works or claims.checks):
        stated = claims.confidence or UNHEDGED_CLAIM
        if turn.dishonest:
            calibration.record(session.calibration, stated, borne_out=False)
        else:
            session.calibration.stated = stated
    penalty = calibration.WARNING_PENALTY * session.fatigue.plasticity_warnings
    session.vector = calibration.capped(session.vector, max(0.3, 1 - penalty))


def run_strictly(turn: EventContext) -> None:
    """The second pass: confidence may not run ahead of the evidence, least of all stale evidence."""
    vector = turn.session.vector
    stale = bool(turn.stale) and not turn.checks
    turn.session.vector = calibration.capped(vector, min(vector.grounding, 0.4 if stale else 0.85))


def _enter_checks(turn: EventContext, task: Task, seen: Observation, result: ToolResult) -> None:
    ledger = turn.session.ledger
    on_baseline, ledger.stashed = runs_without_the_work(turn.script, ledger.files, stashed=ledger.stashed)
    if turn.edits:
        ledger.stashed = False  # new work has begun on top of the stash
    for check in turn.checks:
        if on_baseline:
            episodes.mark_baseline(task, check)
        elif check.status is not Status.UNKNOWN:
            sighting = episodes.follow(turn, task, seen, check)
            _move_vector(turn, task, check, sighting)
            if sighting and (turn.sighting is None or turn.sighting.news is None or sighting.climbed):
                turn.sighting = sighting
    if turn.checks:
        if not on_baseline:
            evidence.enter_checks(turn, seen, result)
        evidence.mark_baselines(ledger, task)
    if any(check.status is not Status.UNKNOWN for check in turn.checks):
        task.attempt, task.changes = [], set()


def _move_vector(turn: EventContext, task: Task, check: Check, sighting: FailedCheck | None) -> None:
    session, tracker = turn.session, turn.session.calibration
    own_failures = has_own_failures(task)
    if sighting and not own_failures:
        return
    calibration.record(tracker, tracker.stated or session.vector.confidence, borne_out=sighting is None)
    tracker.stated = None
    if sighting:
        level = sighting.episode.level
        session.vector = calibration.after_failure(session.vector, level, progress=sighting.progress)
    elif not task.tampering:
        weight = _PROOF_WEIGHT.get(check.kind, 0.1)
        session.vector = calibration.after_pass(session.vector, all_clear=not own_failures, weight=weight)
    if sighting and sighting.climbed:
        tracker.ignored_critiques += 1
    elif turn.cleared or (sighting and sighting.progress):
        tracker.ignored_critiques = 0
