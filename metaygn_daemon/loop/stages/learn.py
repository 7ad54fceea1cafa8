"""Stage 12: turn what has closed into records, lessons and outcomes."""

from metaygn_daemon.loop import known_checks, remembering
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.lessons import lessons_of, note_of
from metaygn_daemon.loop.summary import line_for_person
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.session import Phase, Task
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.model.verdicts import Decision, InterventionKind
from metaygn_daemon.session import episode_records, findings, lifecycle, tasks, trials
from metaygn_daemon.session.verdict import verdict_of

_PHASES = {Trust.UNCHANGED: Phase.WAITING, Trust.PROVEN: Phase.VERIFIED}
_CLEAN = frozenset({Trust.PROVEN, Trust.UNCHANGED})
_ABOUT_ANY_OPEN_FAILURE = (InterventionKind.FALSE_CLAIM, InterventionKind.TAMPERING)


def run(context: EventContext) -> None:
    session, event, task = context.session, context.event, context.task
    context.effects += trials.follow_skill(session, event, context.checks)
    turn_ends = event.kind is EventKind.STOP and context.decision is not Decision.REVISE
    if task:
        if turn_ends and not event.awaits_agents:
            context.closed += tasks.take_explained(session.ledger, task)
        _settle_trials(context)
        _begin_trial(context, task)
        _record_episodes(context)
        remembering.note_fixes_and_commits(context)
        _draw_lessons(context, task)
    if turn_ends:
        _end_turn(context)
    elif event.kind is EventKind.SESSION_END:
        remembering.end_turn(context, None)
        context.effects += tasks.end(session, event.time)


def _settle_trials(context: EventContext) -> None:
    for closed in context.closed:
        context.effects += trials.settle_closed(closed.episode, closed.ending)
    if context.failed and context.failed.attempted:
        tampered = bool(findings.tampering(context.session.ledger))
        context.effects += trials.settle_attempt(context.failed.episode, tampered=tampered)


def _begin_trial(context: EventContext, task: Task) -> None:
    said = next((message.kind for message in context.said if message.text), None)
    trial, failed = context.trial, context.failed
    if trial and failed and (trial.withheld or trial.kind is said):
        trials.begin(task, failed.episode, trial)
    elif said in _ABOUT_ANY_OPEN_FAILURE:
        trials.begin_on_latest_failure(task, said, context.session.model)


def _record_episodes(context: EventContext) -> None:
    session, now = context.session, context.event.time
    context.effects += known_checks.passed_commands(context)
    for closed in context.closed:
        context.effects.append(episode_records.finish(closed.episode.record, closed.ending, session, now))
        context.effects += known_checks.flakes(context, closed)
    for record, ending in context.closed_stops:
        context.effects.append(episode_records.finish(record, ending, session, now))


def _draw_lessons(context: EventContext, task: Task) -> None:
    """A lesson waits for a clean verdict, and is dropped with its task if none comes."""
    session = context.session
    if session.demo or not context.world.settings.memory.lessons:
        return
    for closed in context.closed:
        # A fix that has to be disclosed is not one to repeat.
        if closed.ending is Ending.FIXED and not findings.bearing_on(session.ledger, closed.episode):
            tasks.hold_lessons(task, lessons_of(closed.episode, session.ledger, context.place))
    may_have_changed = bool(context.checks) or context.event.kind is EventKind.STOP
    if task.lessons and may_have_changed and verdict_of(session).trust in _CLEAN:
        for lesson in tasks.take_lessons(task):
            context.effects += [lesson, note_of(lesson, session.id, context.event.time)]


def _end_turn(context: EventContext) -> None:
    session, task, event = context.session, context.task, context.event
    awaits_a_check = event.background_pending and bool(session.ledger.background)
    if event.awaits_agents or awaits_a_check:
        return
    verdict = verdict_of(session, context.facts.test_files)
    if session.phase is not Phase.ENDED:
        lifecycle.set_phase(session, _PHASES.get(verdict.trust, Phase.UNVERIFIED))
    remembering.end_turn(context, event.text)
    if task is None:
        return
    if not context.said and (line := line_for_person(session, verdict)):
        context.said = (line,)
    if not task.episodes:
        context.effects += tasks.end(session, event.time)
