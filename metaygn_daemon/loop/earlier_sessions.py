"""What the project's earlier sessions saw of a test that has just failed in this one."""

from msgspec import Struct, structs

from metaygn_daemon.checks.findings import steady
from metaygn_daemon.coach.recurrence import edits_are_about, is_distinctive, request_is_about
from metaygn_daemon.model.checks import Check, Failure
from metaygn_daemon.model.session import Evidence, OpenFailure, Session, Task
from metaygn_daemon.session import checks
from metaygn_daemon.session.net_change import changed_code


class Precedent(Struct, frozen=True):
    inherited: tuple[Failure, ...] = ()  # left failing alike, and this session's work is about something else
    passed: Evidence | None = None  # on the code that this session started from


def precedent_of(session: Session, task: Task, others: list[Session], check: Check) -> Precedent:
    """`others` come the latest first."""
    left = [(other, _open_by_signature(other)) for other in others]
    old = [failure for failure in check.failures if _was_left_failing(session, left, check, failure)]
    edited, request = changed_code(session.ledger), f"{task.goal}\n{task.request}"
    inherited = tuple(
        failure
        for failure in old
        if not (edits_are_about(edited, failure) or request_is_about(request, failure))
    )
    if check.failures[0] in old:
        return Precedent(inherited)
    return Precedent(inherited, _pass_at_start(session, others, check, check.failures[0]))


def _open_by_signature(session: Session) -> dict[str, OpenFailure]:
    """The most recent sighting of each."""
    return {red.failure.signature: red for _, red in reversed(checks.open_failures(session.ledger))}


def _was_left_failing(
    session: Session, left: list[tuple[Session, dict[str, OpenFailure]]], check: Check, failure: Failure
) -> bool:
    """The latest session to have run the test decides."""
    if not is_distinctive(failure) or checks.passes_covering(session.ledger, check, failure):
        return False
    for other, failing in left:
        if red := failing.get(failure.signature):
            is_alike = steady(red.failure.message) == steady(failure.message)
            return is_alike and _came_before(red, other, session)
        if checks.runs_covering(other.ledger, check, failure):
            return False
    return False


def _came_before(red: OpenFailure, other: Session, session: Session) -> bool:
    if (other.last_seen or 0) > (session.started_at or 0):
        return False  # working beside this session, it may have seen what this one broke
    # What a session broke in another checkout says nothing of this one.
    return other.project == session.project or red.predates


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
