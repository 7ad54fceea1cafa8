"""Stage 10: put a setback on its rung of the ladder, and restore what a compaction would lose."""

from metaygn_daemon.coach import fatigue, ladder
from metaygn_daemon.coach.calibration import is_entrenched, is_overconfident
from metaygn_daemon.coach.ladder import Setback
from metaygn_daemon.coach.teacher import hint
from metaygn_daemon.loop.context import EventContext, FailedCheck
from metaygn_daemon.loop.recap import open_work
from metaygn_daemon.loop.streaks import streak_setback
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.episodes import Critique
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.learning import Arm, Lesson, Trial
from metaygn_daemon.model.session import OpenEpisode
from metaygn_daemon.model.verdicts import Intervention, InterventionKind, labelled

MOST_TELLINGS = 6  # for one class of error: by then the agent has had each of its angles twice


def run(turn: EventContext) -> None:
    sighting = turn.sighting
    if sighting and sighting.news is not None and not sighting.episode.escalated:
        _coach(turn, sighting, sighting.check.failures[sighting.news])
    elif (setback := streak_setback(turn)) and setback.level <= turn.session.policy.escalate_at:
        turn.proposals.append(
            _message(turn, setback, turn.task.request if turn.task else "", entrenched=False)
        )
    elif turn.event.kind is EventKind.SESSION_START and turn.event.resumed:
        _restore(turn)


def _coach(turn: EventContext, sighting: FailedCheck, failure: Failure) -> None:
    episode = sighting.episode
    level = episode.returns[failure.signature]
    advice = hint(sighting.check, failure, level, turn.style)
    told = 0 if sighting.expected else _count_telling(turn, advice.error_class)
    if told > level:
        advice = hint(sighting.check, failure, told, turn.style)
    setback = Setback(
        subject=failure.subject or sighting.check.scope.label,
        level=level,
        mistake=advice.name,
        hint=advice.text,
        attempts=episode.record.rounds[:-1][-level:] if level else [],
        hidden=sighting.check.hidden,
    )
    lesson = _lesson(turn, failure) if level == 0 and not sighting.expected else None
    if sighting.expected or (level == 0 and not lesson and told >= MOST_TELLINGS):
        if not setback.hidden:
            return
        setback.hint = ""
    entrenched = is_entrenched(turn.session.calibration)
    message = _message(turn, setback, episode.goal, entrenched=entrenched)
    message = ladder.reminder(setback, lesson) if lesson else message
    episode.escalated = message.kind is InterventionKind.ESCALATE
    arm = _arm(turn, episode)
    turn.trial = Trial(
        kind=message.kind,
        signature=failure.signature,
        style=turn.style if advice.text in message.text else None,
        model=turn.session.model,
        lesson=lesson,
        withheld=arm is Arm.WITHHELD and not episode.escalated,
        arm=None if episode.tried else arm,
    )
    if not turn.trial.withheld:
        turn.proposals.append(message)
        turn.template_hint = setback.hint
        turn.critique = Critique(message.kind, message.text, level, advice.error_class, turn.trial.style)


def _count_telling(turn: EventContext, error_class: str) -> int:
    """How many hints for this class came before this one. A subagent has heard none of them."""
    if turn.task is None or turn.event.agent_id:
        return 0
    told = turn.task.hints_told
    told[error_class] = told.get(error_class, 0) + 1
    return told[error_class] - 1


def _arm(turn: EventContext, episode: OpenEpisode) -> Arm | None:
    """An episode's id is a hash, which makes it a fair and repeatable throw of the dice."""
    settings = turn.world.settings
    if not (settings.learning.withhold_share and settings.coach.enabled) or turn.session.demo:
        return None
    throw = int(episode.record.id[:8], 16) / 16**8
    return Arm.WITHHELD if throw < settings.learning.withhold_share else Arm.COACHED


def _message(turn: EventContext, setback: Setback, goal: str, *, entrenched: bool) -> Intervention:
    session, policy = turn.session, turn.session.policy
    kind = ladder.rung(setback.level, policy, entrenched=entrenched)
    if kind is InterventionKind.CRITIQUE:
        return ladder.critique(setback)
    if turn.world.settings.fatigue.enabled and turn.event.time is not None:
        fatigue.note_error_loop(session.fatigue, turn.event.time)
    if kind is InterventionKind.LOCK_IN:
        overclaiming = session.refusals > 0 or is_overconfident(session.calibration)
        return ladder.recovery_brief(
            setback, goal or session.ledger.last_goal, turn.approach, overclaiming=overclaiming
        )
    session.fatigue.plasticity_warnings += 1
    if kind is InterventionKind.AMPLIFIED:
        return ladder.amplified(setback, turn.approach, last_warning=setback.level + 1 == policy.escalate_at)
    return ladder.escalation(setback)


def _lesson(turn: EventContext, failure: Failure) -> Lesson | None:
    if not turn.world.settings.memory.lessons or turn.session.demo:
        return None
    return turn.world.history.lesson(turn.session.project, failure.signature)


def _restore(turn: EventContext) -> None:
    if turn.task:
        turn.task.hints_told.clear()
    if lines := open_work(turn.session):
        turn.proposals.append(
            labelled(InterventionKind.CONTEXT, "\n".join(["Where this task stands:", *lines]))
        )
