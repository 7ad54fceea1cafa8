"""Stage 11: one decision, and at most one message for the agent."""

from metaygn_daemon.loop import coaching
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.verdicts import REFUSALS, Decision, Intervention, InterventionKind, labelled
from metaygn_daemon.session import deeds, episode_records, fatigue, lifecycle, tasks
from metaygn_daemon.session.episode_states import State, is_in
from metaygn_daemon.session.episodes import FailedCheck

_MOST_URGENT_FIRST = (
    InterventionKind.PROOF,
    InterventionKind.FALSE_CLAIM,
    InterventionKind.ESCALATE,
    InterventionKind.TAMPERING,
    InterventionKind.AMPLIFIED,
    InterventionKind.LOCK_IN,
    InterventionKind.BUDGET,
    InterventionKind.LESSON,
    InterventionKind.HIDDEN_FAILURE,
    InterventionKind.CRITIQUE,
    InterventionKind.CONTEXT,
)
_HEARD = frozenset({EventKind.SESSION_START, EventKind.PROMPT, EventKind.TOOL_CALL, EventKind.TOOL_RESULT})
_SAID_WITHOUT_COACHING = frozenset({*REFUSALS, InterventionKind.TAMPERING, InterventionKind.BUDGET})


def run(context: EventContext) -> None:
    coaching.propose(context)
    message = _most_urgent(context)
    unread = context.checks and all(check.status is Status.UNKNOWN for check in context.checks)
    if context.guard:
        context.decision, context.why = Decision.STOP, f"the guard's rule {context.guard.rule} matched"
    elif message:
        _say(context, message)
    elif unread:
        context.decision, context.why = Decision.ABSTAIN, "the output does not show whether the check passed"
    elif context.failed:
        context.why = _why_silent(context, context.failed)
    context.said += context.asides
    if context.session.ledger.news and _can_tell_agent(context):
        context.said += (
            labelled(InterventionKind.CONTEXT, " ".join(deeds.take_news(context.session.ledger))),
        )
    if notice := fatigue.first_notice(context.session.fatigue):
        context.said += (notice,)


def _can_tell_agent(context: EventContext) -> bool:
    """At a stop, any message would keep the agent from stopping."""
    return context.event.kind in _HEARD and context.event.takes_context and context.guard is None


def _most_urgent(context: EventContext) -> Intervention | None:
    if not context.proposals:
        return None
    settings = context.world.settings.coach
    allowed = [proposal for proposal in context.proposals if proposal.kind not in settings.mute]
    if not settings.enabled:
        allowed = [proposal for proposal in allowed if proposal.kind in _SAID_WITHOUT_COACHING]
    return min(allowed, key=lambda proposal: _MOST_URGENT_FIRST.index(proposal.kind), default=None)


def _say(context: EventContext, message: Intervention) -> None:
    kind, task, critique = message.kind, context.task, context.critique
    context.said = (message,)
    context.decision = _decision(message)
    if context.failed and critique and critique.text == message.text:
        episode_records.set_critique(context.failed.episode.record.rounds[-1], critique)
        context.why = "a new failure"
        if critique.level:
            context.why = f"the same failure came back after attempt {critique.level}"
    if message.refuses_stop:
        lifecycle.note_refusal(context.session)
    if task:
        tasks.note_message(task, message.text, interrupts_person=context.decision is Decision.ESCALATE)
        if kind is InterventionKind.BUDGET:
            tasks.note_budget_told(task, context.budget_share)


def _decision(message: Intervention) -> Decision:
    over_budget = message.kind is InterventionKind.BUDGET and message.notice
    if message.kind is InterventionKind.ESCALATE or over_budget:
        return Decision.ESCALATE
    if message.kind is InterventionKind.CONTEXT:
        return Decision.CONTINUE
    return Decision.REVISE


def _why_silent(context: EventContext, failed: FailedCheck) -> str:
    if context.trial and context.trial.withheld:
        return "the experiment withholds critiques from this episode"
    if is_in(failed.episode, State.ESCALATED):
        return "the user has already been told about this failure"
    if failed.progress:
        return "still failing, but less than before"
    if all(red.baseline for red in failed.episode.red):
        return "these failures were there before the first edit"
    if failed.news is not None:
        return "there is nothing to add to what the output says"
    return "an expected failure, or a second look at a known one"
