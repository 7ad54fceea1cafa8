"""What the project's earlier sessions saw of a test that has just failed in this one."""

from msgspec import Struct, structs

from metaygn_daemon.checks.findings import steady
from metaygn_daemon.coach.recurrence import is_distinctive
from metaygn_daemon.model.checks import Check, Failure
from metaygn_daemon.model.session import Evidence, Session
from metaygn_daemon.session import checks


class Precedent(Struct):
    left_failing: list[Failure] = []  # of this run's failures, those that were last seen failing alike
    passed: Evidence | None = None  # on the code that this session started from


def precedent_of(session: Session, others: list[Session], check: Check, failure: Failure) -> Precedent:
    """`others` come the latest first."""
    left_failing = [each for each in check.failures if _was_left_failing(session, others, check, each)]
    if failure in left_failing:
        return Precedent(left_failing)
    return Precedent(left_failing, _pass_at_start(session, others, check, failure))


def _was_left_failing(session: Session, others: list[Session], check: Check, failure: Failure) -> bool:
    """The latest session to have run the test decides."""
    if not is_distinctive(failure) or checks.passes_covering(session.ledger, check, failure):
        return False
    for other in others:
        for _, red in checks.open_failures(other.ledger):
            if red.failure.signature == failure.signature:
                # What a session broke in another checkout says nothing of this one.
                shares_code = other.project == session.project or red.predates
                return shares_code and steady(red.failure.message) == steady(failure.message)
        if checks.runs_covering(other.ledger, check, failure):
            return False
    return False


def _pass_at_start(
    session: Session, others: list[Session], check: Check, failure: Failure
) -> Evidence | None:
    """It is given as if this session had seen it before its first change."""
    start = session.ledger.first_snapshot
    if not start:
        return None
    for other in others:
        ended_there = other.ledger.snapshot == start
        for passed in checks.passes_covering(other.ledger, check, failure):
            if passed.snapshot == start or (ended_there and checks.is_current(other.ledger, passed)):
                return structs.replace(passed, edit=0, call=None, set_up_since="")
    return None
