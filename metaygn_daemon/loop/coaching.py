"""Choose the message for a failure: a hint, a lesson, or a rung of the ladder."""

from metaygn_daemon.coach import ladder
from metaygn_daemon.coach.calibration import is_entrenched, is_overconfident
from metaygn_daemon.coach.ladder import Setback
from metaygn_daemon.coach.teacher import hint, tool_hint
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.episodes import Critique
from metaygn_daemon.model.learning import Arm, Lesson, Trial
from metaygn_daemon.model.session import OpenEpisode
from metaygn_daemon.model.verdicts import Intervention, InterventionKind
from metaygn_daemon.session import fatigue, tasks
from metaygn_daemon.session.episode_states import Signal, State, is_in, signal
from metaygn_daemon.session.episodes import FailedCheck

MOST_TELLINGS = 6  # for one class of error: by then the agent has had each of its angles twice


def propose(context: EventContext) -> None:
    failed = context.failed
    if failed and failed.news is not None and is_in(failed.episode, State.COACHED):
        _coach_check(context, failed, failed.check.failures[failed.news])
    else:
        _coach_streak(context)


def _coach_streak(context: EventContext) -> None:
    streak, policy = context.session.streaks.get(context.event.agent_id), context.session.policy
    result, task = context.result, context.task
    if not (streak and result and task):
        return
    if result.unconfirmed or streak.repeated:
        return
    level = streak.length - 1
    if policy.lock_in_at <= level <= policy.escalate_at:
        advice = tool_hint(result.call.kind, result.output[:2000])
        setback = Setback(subject=streak.key, level=level, mistake="", hint=advice, attempts=[])
        context.proposals.append(_rung(context, setback, task.request, entrenched=False))


def _coach_check(context: EventContext, failed: FailedCheck, failure: Failure) -> None:
    episode, check = failed.episode, failed.check
    level = episode.returns[failure.signature]
    advice = hint(check, failure, level, context.style)
    told, lesson = 0, None
    if not failed.expected:
        told = _count_hint(context, advice.error_class)
        if level == 0:
            lesson = _lesson(context, failure)
    if told > level:
        advice = hint(check, failure, told, context.style)
    setback = Setback(
        subject=failure.subject or check.scope.label,
        level=level,
        mistake=advice.name,
        hint=advice.text,
        attempts=episode.record.rounds[:-1][-level:] if level else [],
        hidden=check.hidden,
    )
    heard_enough = level == 0 and lesson is None and told >= MOST_TELLINGS
    if failed.expected or heard_enough:
        if not check.hidden:
            return
        setback.hint = ""
    message = _rung(context, setback, episode.goal, entrenched=is_entrenched(context.session.calibration))
    if lesson:
        message = ladder.reminder(setback, lesson)
    escalates = message.kind is InterventionKind.ESCALATE
    if escalates:
        signal(episode, Signal.PERSON_CALLED)
    arm = _arm(context, episode)
    context.trial = Trial(
        kind=message.kind,
        signature=failure.signature,
        style=context.style if advice.text in message.text else None,
        model=context.session.model,
        lesson=lesson,
        withheld=arm is Arm.WITHHELD and not escalates,
        arm=None if episode.tried else arm,
    )
    if not context.trial.withheld:
        context.proposals.append(message)
        context.template_hint = setback.hint
        context.critique = Critique(
            message.kind, message.text, level, advice.error_class, context.trial.style
        )


def _count_hint(context: EventContext, error_class: str) -> int:
    """How many hints for this class came before this one. A subagent has heard none of them."""
    if context.task is None or context.event.agent_id:
        return 0
    return tasks.count_hint(context.task, error_class)


def _arm(context: EventContext, episode: OpenEpisode) -> Arm | None:
    """An episode's id is a hash, which makes it a fair and repeatable throw of the dice."""
    settings = context.world.settings
    experimenting = settings.learning.withhold_share and settings.coach.enabled
    if not experimenting or context.session.demo:
        return None
    throw = int(episode.record.id[:8], 16) / 16**8
    return Arm.WITHHELD if throw < settings.learning.withhold_share else Arm.COACHED


def _rung(context: EventContext, setback: Setback, goal: str, *, entrenched: bool) -> Intervention:
    session, policy = context.session, context.session.policy
    kind = ladder.rung(setback.level, policy, entrenched=entrenched)
    if kind is InterventionKind.CRITIQUE:
        return ladder.critique(setback)
    if context.world.settings.fatigue.enabled and context.event.time is not None:
        fatigue.note_error_loop(session.fatigue, context.event.time)
    if kind is InterventionKind.LOCK_IN:
        overclaiming = session.refusals > 0 or is_overconfident(session.calibration)
        goal = goal or session.ledger.last_goal
        return ladder.recovery_brief(setback, goal, context.approach, overclaiming=overclaiming)
    fatigue.note_plasticity_warning(session.fatigue)
    if kind is InterventionKind.AMPLIFIED:
        return ladder.amplified(
            setback, context.approach, last_warning=setback.level + 1 == policy.escalate_at
        )
    return ladder.escalation(setback)


def _lesson(context: EventContext, failure: Failure) -> Lesson | None:
    if not context.world.settings.memory.lessons or context.session.demo:
        return None
    return context.world.history.lesson(context.session.project, failure.signature)
