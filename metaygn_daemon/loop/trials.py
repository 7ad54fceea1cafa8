"""Following each intervention, and each run of a metacog skill, to what happened next."""

from metaygn_daemon.loop.context import EventContext, FailedCheck
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.learning import SkillRun, Trial
from metaygn_daemon.model.session import Task
from metaygn_daemon.model.verdicts import InterventionKind

MOST_PENDING = 4
_ABOUT_ANY_OPEN_FAILURE = frozenset({InterventionKind.FALSE_CLAIM, InterventionKind.TAMPERING})


def settle(turn: EventContext, task: Task) -> None:
    for episode, ending in turn.cleared:
        for trial in episode.trials:
            # Passing on a bare re-run says nothing about the advice.
            trial.cleared = {Ending.FIXED: True, Ending.TAMPERED: False}.get(ending)
        turn.effects += episode.trials
    if (sighting := turn.sighting) and sighting.attempted:
        _settle_against(turn, task, sighting)


def _settle_against(turn: EventContext, task: Task, sighting: FailedCheck) -> None:
    episode = sighting.episode
    red = {red.failure.signature for red in episode.red}
    for trial in episode.trials:
        trial.cleared = trial.signature not in red and not task.tampering
    turn.effects += episode.trials
    episode.trials = []


def begin(turn: EventContext, task: Task) -> None:
    said = next((message.kind for message in turn.said if message.text), None)
    if (trial := turn.trial) and turn.sighting and (trial.withheld or trial.kind is said):
        episode = turn.sighting.episode
        episode.tried, task.coached = True, True
    elif said in _ABOUT_ANY_OPEN_FAILURE and task.episodes and task.episodes[-1].red:
        episode = task.episodes[-1]
        trial = Trial(kind=said, signature=episode.red[0].failure.signature, model=turn.session.model)
    else:
        return
    if len(episode.trials) < MOST_PENDING:
        episode.trials.append(trial)


def follow_skill(turn: EventContext) -> None:
    session, event = turn.session, turn.event
    starts = event.skill.startswith("metacog-")
    if not (starts or session.skill_run):
        return
    statuses = {check.status for check in turn.checks} - {Status.UNKNOWN}
    if (run := session.skill_run) and (
        starts or statuses or event.kind in (EventKind.STOP, EventKind.SESSION_END)
    ):
        run.after, run.passed = session.vector, Status.FAILED not in statuses if statuses else None
        turn.effects.append(run)
        session.skill_run = None
    if starts:
        session.skill_run = SkillRun(skill=event.skill, time=event.time, before=session.vector)
