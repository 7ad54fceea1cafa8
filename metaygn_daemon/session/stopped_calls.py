"""Episodes that the guard opens: its reason is the critique, and the next related call is the revision."""

from metaygn_daemon.model.episodes import Critique, Ending, Episode, Observation, Round, VerifiableError
from metaygn_daemon.model.events import EditKind, Event
from metaygn_daemon.model.session import OpenStop, Session, Task
from metaygn_daemon.model.verdicts import GuardVerdict, InterventionKind
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import episode_records
from metaygn_daemon.shell import Script
from metaygn_daemon.shell.paths import is_within

MOST_OPEN = 4
MOST_REMEMBERED = 10
MOST_ROUNDS = 10
MOST_TARGETS = 20
_SAYS_NOTHING = frozenset({"cd", "echo", "sudo", "&&", "||", "|", ";", ".", "2>&1"})

ClosedStop = tuple[Episode, Ending]


def remember(session: Session, code: str, rule: str) -> None:
    session.stopped[code] = rule
    if len(session.stopped) > MOST_REMEMBERED:
        del session.stopped[next(iter(session.stopped))]


def take_approved(session: Session, code: str) -> str:
    """For a call that has run: the rule that had stopped it, if one had."""
    return session.stopped.pop(code, "")


def note_stop(
    session: Session, task: Task, event: Event, seen: Observation, script: Script, verdict: GuardVerdict
) -> list[ClosedStop]:
    stop = _same_call(task, event.agent_id, seen) or _related(task, event.agent_id, seen)
    if stop:
        stop.record.rounds[-1].revision.append(seen.action)
    else:
        stop = OpenStop(episode_records.begin(session, task, event, seen, verdict.rule), _words(seen))
        task.stops.append(stop)
    stop.targets |= set(sorted(_destroyed(script))[:MOST_TARGETS])
    rounds = stop.record.rounds
    critique = Critique(InterventionKind.CRITIQUE, verdict.reason, len(rounds), verdict.rule, teacher="guard")
    rounds.append(Round(VerifiableError("guard", seen.call, verdict.rule), critique))
    if len(rounds) >= MOST_ROUNDS:
        return [_close(task, stop, Ending.ABANDONED)]
    if len(task.stops) > MOST_OPEN:
        return [_close(task, task.stops[0], Ending.ABANDONED)]
    return []


def note_result(
    task: Task, agent_id: str, seen: Observation, script: Script, *, only_reads: bool
) -> list[ClosedStop]:
    if not task.stops:
        return []
    if stop := _same_call(task, agent_id, seen):
        return [_revise(task, stop, seen, Ending.OVERRULED)]
    if only_reads or seen.failed:  # neither is yet another way of doing it
        return []
    if stop := _with_same_loss(task, agent_id, _destroyed(script)):
        return [_revise(task, stop, seen, Ending.CIRCUMVENTED)]
    if stop := _related(task, agent_id, seen):
        return [_revise(task, stop, seen, Ending.REDIRECTED)]
    return []


def _destroyed(script: Script) -> set[str]:
    kinds = (EditKind.WRITE, EditKind.DELETE, EditKind.REVERT)
    return {redact(edit.path) for edit in script.edits[:1000] if edit.kind in kinds}


def _with_same_loss(task: Task, agent_id: str, destroyed: set[str]) -> OpenStop | None:
    for stop in _of_agent(task, agent_id):
        if any(is_within(path, target) for path in destroyed for target in stop.targets):
            return stop
    return None


def _revise(task: Task, stop: OpenStop, seen: Observation, ending: Ending) -> ClosedStop:
    stop.record.rounds[-1].revision.append(seen.action)
    return _close(task, stop, ending)


def _of_agent(task: Task, agent_id: str) -> list[OpenStop]:
    return [stop for stop in reversed(task.stops) if stop.record.agent_id == agent_id]


def _same_call(task: Task, agent_id: str, seen: Observation) -> OpenStop | None:
    stops = _of_agent(task, agent_id)
    return next((stop for stop in stops if stop.record.rounds[-1].error.command == seen.call), None)


def _related(task: Task, agent_id: str, seen: Observation) -> OpenStop | None:
    return next((stop for stop in _of_agent(task, agent_id) if stop.words & _words(seen)), None)


def _words(seen: Observation) -> set[str]:
    words = (word.strip("\"'").rstrip("/") for word in seen.call.split()[:30] if not word.startswith("-"))
    return set(filter(None, words)) - _SAYS_NOTHING


def _close(task: Task, stop: OpenStop, ending: Ending) -> ClosedStop:
    task.stops = [other for other in task.stops if other is not stop]
    return stop.record, ending
