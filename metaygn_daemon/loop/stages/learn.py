"""Stage 12: turn what has closed into records, lessons and outcomes."""

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.lessons import lessons_of
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.session import Phase, Task
from metaygn_daemon.model.verdicts import Decision, InterventionKind
from metaygn_daemon.session import episode_records, episodes, lifecycle, tasks, trials

_ABOUT_ANY_OPEN_FAILURE = (InterventionKind.FALSE_CLAIM, InterventionKind.TAMPERING)


def run(context: EventContext) -> None:
    session, event, task = context.session, context.event, context.task
    context.effects += trials.follow_skill(session, event, context.checks)
    if task is None:
        if event.kind is EventKind.STOP and session.phase is Phase.WORKING:
            lifecycle.set_phase(session, Phase.WAITING)
        return
    _settle_trials(context, task)
    _begin_trial(context, task)
    _record_episodes(context)
    if event.kind is EventKind.STOP and context.decision is not Decision.REVISE:
        _end_turn(context, task)
    elif event.kind is EventKind.SESSION_END:
        context.effects += tasks.end(session, event.time)


def _settle_trials(context: EventContext, task: Task) -> None:
    for closed in context.closed:
        context.effects += trials.settle_closed(closed.episode, closed.ending)
    if context.failed and context.failed.attempted:
        context.effects += trials.settle_attempt(task, context.failed.episode)


def _begin_trial(context: EventContext, task: Task) -> None:
    said = next((message.kind for message in context.said if message.text), None)
    trial, failed = context.trial, context.failed
    if trial and failed and (trial.withheld or trial.kind is said):
        trials.begin(task, failed.episode, trial)
    elif said in _ABOUT_ANY_OPEN_FAILURE:
        trials.begin_on_latest_failure(task, said, context.session.model)


def _record_episodes(context: EventContext) -> None:
    session, now = context.session, context.event.time
    keeps_lessons = context.world.settings.memory.lessons and not session.demo
    for closed in context.closed:
        context.effects.append(episode_records.finish(closed.episode.record, closed.ending, session, now))
        if keeps_lessons and closed.ending is Ending.FIXED:
            context.effects += lessons_of(closed.episode, session, context.place.project)
    for record, ending in context.closed_stops:
        context.effects.append(episode_records.finish(record, ending, session, now))


def _end_turn(context: EventContext, task: Task) -> None:
    session = context.session
    if context.event.background_pending:
        return
    if not tasks.changed_code(session.ledger, task) and not episodes.has_own_failures(task):
        lifecycle.set_phase(session, Phase.WAITING)
    elif tasks.is_verified(session.ledger, task):
        lifecycle.set_phase(session, Phase.VERIFIED)
    else:
        lifecycle.set_phase(session, Phase.UNVERIFIED)
    if not task.episodes:
        context.effects += tasks.end(session, context.event.time)
