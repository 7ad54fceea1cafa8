"""Following each intervention, and each run of a metacog skill, to what happened next."""

from collections.abc import Sequence

from metaygn_daemon.model.checks import Check, Status
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.learning import SkillRun, Trial
from metaygn_daemon.model.session import OpenEpisode, Session, Task
from metaygn_daemon.model.verdicts import InterventionKind
from metaygn_daemon.session import tasks

MOST_PENDING = 4
# Passing on a bare re-run says nothing about the advice, so other endings leave a trial undecided.
_CLEARED_BY_ENDING = {Ending.FIXED: True, Ending.TAMPERED: False}


def begin(task: Task, episode: OpenEpisode, trial: Trial) -> None:
    episode.tried = True
    tasks.note_coached(task)
    _add(episode, trial)


def begin_on_latest_failure(task: Task, kind: InterventionKind, model: str | None) -> None:
    """For a message that is about no failure in particular."""
    if task.episodes and task.episodes[-1].red:
        episode = task.episodes[-1]
        _add(episode, Trial(kind=kind, signature=episode.red[0].failure.signature, model=model))


def settle_closed(episode: OpenEpisode, ending: Ending) -> list[Trial]:
    for trial in episode.trials:
        trial.cleared = _CLEARED_BY_ENDING.get(ending)
    return episode.trials


def settle_attempt(episode: OpenEpisode, *, tampered: bool) -> list[Trial]:
    failing = {red.failure.signature for red in episode.red}
    settled, episode.trials = episode.trials, []
    for trial in settled:
        trial.cleared = trial.signature not in failing and not tampered
    return settled


def follow_skill(session: Session, event: Event, checks: Sequence[Check]) -> list[SkillRun]:
    """A run lasts until the next check, stop or skill. Returns the one that has ended, if any."""
    starts = event.skill.startswith("metacog-")
    statuses = {check.status for check in checks} - {Status.UNKNOWN}
    ends = starts or bool(statuses) or event.kind in (EventKind.STOP, EventKind.SESSION_END)
    ended = []
    if session.skill_run and ends:
        run, session.skill_run = session.skill_run, None
        run.after = session.vector
        if statuses:
            run.passed = Status.FAILED not in statuses
        ended.append(run)
    if starts:
        session.skill_run = SkillRun(skill=event.skill, time=event.time, before=session.vector)
    return ended


def _add(episode: OpenEpisode, trial: Trial) -> None:
    if len(episode.trials) < MOST_PENDING:
        episode.trials.append(trial)
