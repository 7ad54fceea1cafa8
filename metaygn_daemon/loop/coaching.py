"""Choose the message for a failure or a loop: facts, a lesson, a rung of the ladder, or nothing."""

import posixpath
import re

from metaygn_daemon.checks.coverage import never_started
from metaygn_daemon.checks.file_roles import is_code
from metaygn_daemon.checks.findings import is_compile_error
from metaygn_daemon.coach import ladder
from metaygn_daemon.coach.calibration import is_entrenched, is_overconfident
from metaygn_daemon.coach.ladder import Setback
from metaygn_daemon.coach.recurrence import says_something_new
from metaygn_daemon.coach.teacher import Hint, hint, tool_hint
from metaygn_daemon.loop import circling, failure_facts, last_pass
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Status
from metaygn_daemon.model.episodes import Critique
from metaygn_daemon.model.learning import Arm, Lesson, Trial
from metaygn_daemon.model.session import OpenEpisode
from metaygn_daemon.model.verdicts import Intervention, InterventionKind, labelled
from metaygn_daemon.session import fatigue, files_seen, tasks
from metaygn_daemon.session.episode_states import Signal, State, is_in, signal
from metaygn_daemon.session.episodes import FailedCheck

MOST_TELLINGS = 3  # for one class of error: by then the agent has had each of its angles
OUTPUT_READ = 20_000
FILES_LOOKED_FOR = 20
_HIDDEN_STATUS = "hidden-status"  # counted like a class of error: once for each prompt is enough
_NO_HINT = Hint("", "")
_STATIC_CHECKS = frozenset({CheckKind.LINT, CheckKind.TYPECHECK, CheckKind.BUILD})
# With which task runners end their output, so that a pipe hides nothing.
_STATUS_IN_WORDS = re.compile(
    r"exit(?:ed| code| status)[ a-z]{0,10} \(?[1-9]|task failed|\*\*\* .{0,200}Error \d"
)
_FILE_AND_LINE = re.compile(r"\w\.[A-Za-z]{1,6}[:(]\d")


def propose(context: EventContext) -> None:
    failed = context.failed
    if failed is None:
        _coach_empty_run(context)
        _coach_streak(context)
    elif is_in(failed.episode, State.COACHED):
        _coach_check(context, failed)
    if context.loop:
        _note_loop(context)
        context.proposals.append(circling.message(context.loop, context.place.project))


def _coach_empty_run(context: EventContext) -> None:
    """A filter that matches nothing is the agent's own doing, and no matter of the project's command."""
    for check in context.checks:
        ran_nothing = check.status is Status.UNKNOWN and check.passed_count == 0
        if ran_nothing and not check.scope.filters and (fact := failure_facts.usual_command(context, check)):
            context.proposals.append(labelled(InterventionKind.CRITIQUE, f"That ran no test. {fact}"))


def _coach_streak(context: EventContext) -> None:
    streak, policy = context.session.streaks.get(context.event.agent_id), context.session.policy
    result = context.result
    if not (streak and result) or result.unconfirmed or streak.repeated:
        return
    setback = Setback(subject=streak.key, level=streak.length - 1)
    mismatch = context.facts.mismatches.get(result.call.id or "", "")
    if mismatch and 0 < setback.level < policy.lock_in_at:
        context.proposals.append(labelled(InterventionKind.CRITIQUE, mismatch))
    if not policy.lock_in_at <= setback.level <= policy.escalate_at:
        return
    edited = {edit.path for edit in result.call.edits}
    outdated = [path for path in files_seen.outdated(context.session.ledger) if path in edited]
    setback.facts = [failure_facts.outdated_files(context, outdated), mismatch]
    if context.world.settings.coach.hints and not mismatch:
        setback.hint = tool_hint(result.call.kind, result.output[:2000])
    context.proposals.append(_rung(context, setback, "", entrenched=False))


def _coach_check(context: EventContext, failed: FailedCheck) -> None:
    if failed.news is None:
        _tell_progress(context, failed)
        return
    episode, check, failure = failed.episode, failed.check, failed.check.failures[failed.news]
    setback = Setback(
        subject=failure.subject or check.scope.label,
        level=episode.returns[failure.signature],
        hidden=_has_hidden_status(context, check),
    )
    lesson = None
    if setback.level:
        setback.attempts = episode.record.rounds[:-1][-setback.level :]
        setback.way_back = last_pass.way_back(context, check, failure)
    elif not failed.expected:
        lesson = _lesson(context, check, failure)
    says_where = _says_where(context, check, failure)
    is_plain = says_where and setback.level == 0
    if not says_where or setback.level > 1:
        setback.facts = failure_facts.facts_about(context, failed, failure)
    elif setback.level:
        setback.facts = failure_facts.facts_about_attempt(context, failed, failure)
    advice = _NO_HINT
    if not (lesson or failed.expected):
        advice = _hint(context, setback, check, failure, is_plain=is_plain)
    setback.hint = advice.text
    is_unnoticed = setback.hidden and setback.level == 0 and not is_plain
    points_out_status = is_unnoticed and _count_hint(context, _HIDDEN_STATUS) == 0
    if lesson:
        _offer(context, failed, ladder.reminder(setback, lesson), setback, advice, lesson)
    elif setback.level > 1 or setback.facts or setback.hint or points_out_status:
        message = _rung(context, setback, episode.goal, entrenched=is_entrenched(context.session.calibration))
        _offer(context, failed, message, setback, advice, None)


def _tell_progress(context: EventContext, failed: FailedCheck) -> None:
    fact = failure_facts.progress(context, failed)
    if fact and _arm(context, failed.episode) is not Arm.WITHHELD:
        context.proposals.append(labelled(InterventionKind.CRITIQUE, fact))
        context.critique = Critique(InterventionKind.CRITIQUE, context.proposals[-1].text, failed.level)


def _says_where(context: EventContext, check: Check, failure: Failure) -> bool:
    """A compiler or a linter that points at the place has left nothing to add."""
    if never_started(failure) or not (check.kind in _STATIC_CHECKS or is_compile_error(failure)):
        return False
    if failure.subject or failure.files:
        return True
    output = context.result.output[-OUTPUT_READ:] if context.result else ""
    changed = list(context.session.ledger.versions)[-FILES_LOOKED_FOR:]
    names = map(posixpath.basename, [*changed, *filter(is_code, check.scope.targets)])
    return bool(_FILE_AND_LINE.search(output)) or any(name in output for name in names)


def _has_hidden_status(context: EventContext, check: Check) -> bool:
    if not check.hidden or _is_muted(context, InterventionKind.HIDDEN_FAILURE):
        return False
    ending = context.result.output[-200:] if context.result else ""
    return not _STATUS_IN_WORDS.search(ending)


def _hint(context: EventContext, setback: Setback, check: Check, failure: Failure, *, is_plain: bool) -> Hint:
    settings = context.world.settings
    if not settings.coach.hints:
        return _NO_HINT
    found = hint(check, failure, setback.level, context.style)
    # A model teacher rewrites the hint, so there has to be one.
    is_wanted = settings.coach.first_failure == "always" or (settings.teacher.enabled and not is_plain)
    if not is_wanted:
        has_said_enough = setback.level == 0 and (is_plain or setback.hidden or bool(setback.facts))
        if has_said_enough or not found.certain:
            return _NO_HINT
    told = _count_hint(context, found.error_class)
    if told >= MOST_TELLINGS and setback.level == 0 and not is_wanted:
        return _NO_HINT
    return hint(check, failure, max(told, setback.level), context.style)


def _offer(
    context: EventContext,
    failed: FailedCheck,
    message: Intervention,
    setback: Setback,
    advice: Hint,
    lesson: Lesson | None,
) -> None:
    """Propose the message, unless the experiment withholds it. Either way, what comes next is followed."""
    episode = failed.episode
    escalates = message.kind is InterventionKind.ESCALATE
    if escalates:
        signal(episode, Signal.PERSON_CALLED)
    if _is_muted(context, message.kind):
        return
    arm = _arm(context, episode)
    has_hint = bool(advice.text) and advice.text in message.text
    context.trial = Trial(
        kind=message.kind,
        signature=failed.check.failures[failed.news or 0].signature,
        style=context.style if has_hint else None,
        model=context.session.model,
        lesson=lesson,
        withheld=arm is Arm.WITHHELD and not escalates,
        arm=None if episode.tried else arm,
    )
    if context.trial.withheld:
        return
    context.proposals.append(message)
    context.template_hint, context.failure_facts = advice.text, setback.facts
    context.critique = Critique(
        message.kind, message.text, setback.level, advice.error_class, context.trial.style
    )


def _is_muted(context: EventContext, kind: InterventionKind) -> bool:
    return kind in context.world.settings.coach.mute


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
    _note_loop(context)
    if kind is InterventionKind.LOCK_IN:
        if not setback.attempts:
            return ladder.failing_calls(setback)
        overclaiming = session.refusals > 0 or is_overconfident(session.calibration)
        goal = goal or session.ledger.last_goal
        return ladder.recovery_brief(setback, goal, context.approach, overclaiming=overclaiming)
    fatigue.note_plasticity_warning(session.fatigue)
    if kind is InterventionKind.AMPLIFIED:
        return ladder.amplified(
            setback, context.approach, last_warning=setback.level + 1 == policy.escalate_at
        )
    return ladder.escalation(setback)


def _note_loop(context: EventContext) -> None:
    if context.world.settings.fatigue.enabled and context.event.time is not None:
        fatigue.note_error_loop(context.session.fatigue, context.event.time)


def _lesson(context: EventContext, check: Check, failure: Failure) -> Lesson | None:
    if not context.world.settings.memory.lessons or context.session.demo:
        return None
    if _is_muted(context, InterventionKind.LESSON):
        return None
    if last_pass.has_passed_on_this_code(context, check, failure):
        return None  # so no change to the code is what it lacks
    lesson = context.world.history.lesson(context.session.project, failure.signature)
    if lesson and says_something_new(failure, [Failure(lesson.signature, message=lesson.message)]):
        return None
    return lesson
