"""Episodes that the guard opens: its reason is the critique, and the next related call is the revision."""

from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.episodes import new_record
from metaygn_daemon.loop.records import Observation
from metaygn_daemon.loop.tasks import closed
from metaygn_daemon.model.effects import StoppedCall
from metaygn_daemon.model.episodes import Critique, Ending, Round, VerifiableError
from metaygn_daemon.model.session import OpenStop, Task
from metaygn_daemon.model.verdicts import GuardVerdict, InterventionKind

MOST_OPEN = 4
MOST_ROUNDS = 10
_SAYS_NOTHING = frozenset({"cd", "echo", "sudo", "&&", "||", "|", ";", ".", "2>&1"})


def follow(turn: EventContext, task: Task) -> None:
    seen, result = turn.seen, turn.result
    if seen is None:
        return
    if turn.guard:
        _stopped(turn, task, seen, turn.guard)
    elif result and not result.unconfirmed and (stop := _related(turn, task, seen)):
        last = stop.record.rounds[-1]
        overruled = seen.call == last.error.command
        if overruled or not result.failed:
            last.revision.append(seen.action)
            _close(turn, task, stop, Ending.OVERRULED if overruled else Ending.REDIRECTED)


def _stopped(turn: EventContext, task: Task, seen: Observation, verdict: GuardVerdict) -> None:
    turn.effects.append(StoppedCall(turn.allow_code, turn.session.id, seen.call, verdict, turn.event.time))
    if stop := _related(turn, task, seen):
        stop.record.rounds[-1].revision.append(seen.action)
    else:
        stop = OpenStop(new_record(turn, task, seen, verdict.rule), _words(seen))
        task.stops.append(stop)
    rounds = stop.record.rounds
    critique = Critique(InterventionKind.CRITIQUE, verdict.reason, len(rounds), verdict.rule, teacher="guard")
    rounds.append(Round(VerifiableError("guard", seen.call, verdict.rule), critique))
    if len(rounds) >= MOST_ROUNDS:
        _close(turn, task, stop, Ending.ABANDONED)
    elif len(task.stops) > MOST_OPEN:
        _close(turn, task, task.stops[0], Ending.ABANDONED)


def _related(turn: EventContext, task: Task, seen: Observation) -> OpenStop | None:
    mine = [stop for stop in reversed(task.stops) if stop.record.agent_id == turn.event.agent_id]
    if same := [stop for stop in mine if stop.record.rounds[-1].error.command == seen.call]:
        return same[0]
    if turn.intent is Intent.READ and not turn.guard:  # looking around is not yet another way of doing it
        return None
    words = _words(seen) if mine else set()
    return next((stop for stop in mine if stop.words & words), None)


def _words(seen: Observation) -> set[str]:
    words = (word.strip("\"'").rstrip("/") for word in seen.call.split()[:30] if not word.startswith("-"))
    return set(filter(None, words)) - _SAYS_NOTHING


def _close(turn: EventContext, task: Task, stop: OpenStop, ending: Ending) -> None:
    task.stops = [other for other in task.stops if other is not stop]
    turn.effects.append(closed(stop.record, ending, turn.session, turn.event.time))
