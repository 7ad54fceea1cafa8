"""Following each intervention, and each run of a metacog skill, to what happened next."""

from collections.abc import Sequence

from metaygn_daemon.coach.attempts import net_lines
from metaygn_daemon.model.checks import Check, Status
from metaygn_daemon.model.episodes import Action, Ending
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.learning import Lesson, SkillRun, Trial
from metaygn_daemon.model.session import OpenEpisode, Session, Task
from metaygn_daemon.model.text import quote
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
        trial.passed_unchanged = ending is Ending.UNCHANGED
        trial.followed = _did_as_told(trial.lesson, episode.record.rounds[-1].revision)
    return episode.trials


def settle_attempt(episode: OpenEpisode, *, tampered: bool) -> list[Trial]:
    failing = {red.failure.signature for red in episode.red}
    attempt = [action for round_ in episode.record.rounds[-2:] for action in round_.revision]
    settled, episode.trials = episode.trials, []
    for trial in settled:
        trial.cleared = trial.signature not in failing and not tampered
        trial.followed = _did_as_told(trial.lesson, attempt)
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


def _did_as_told(lesson: Lesson | None, attempt: Sequence[Action]) -> bool:
    """It ran the lesson's commands, and changed its files. Of the lines quoted, it changed one."""
    if lesson is None:
        return False
    commands = "\n".join(action.command or "" for action in attempt)
    if not all(command in commands for command in lesson.commands):
        return False
    if not lesson.files:
        return True
    edits = [action for action in attempt if set(action.paths) & set(lesson.files)]
    added, removed = net_lines(edits)
    told, done = (lesson.added, added) if lesson.added else (lesson.removed, removed)
    quoted = [line for line in told if quote(line, len(line)) in lesson.fix]
    if quoted:
        return any(line in changed for line in quoted for changed in done)
    return bool(edits)


def _add(episode: OpenEpisode, trial: Trial) -> None:
    if len(episode.trials) < MOST_PENDING:
        episode.trials.append(trial)
