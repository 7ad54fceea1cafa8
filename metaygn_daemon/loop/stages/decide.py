"""Stage 11: one decision, and at most one message for the agent."""

from metaygn_daemon.coach import fatigue
from metaygn_daemon.loop.context import EventContext, FailedCheck
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.verdicts import Decision, Intervention, InterventionKind

_MOST_URGENT_FIRST = (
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
_SAID_WITHOUT_COACHING = frozenset({InterventionKind.FALSE_CLAIM, InterventionKind.BUDGET})


def run(turn: EventContext) -> None:
    if turn.guard:
        turn.decision, turn.why = Decision.STOP, f"the guard's rule {turn.guard.rule} matched"
    elif turn.proposals and (message := _most_urgent(turn)):
        _say(turn, message)
    elif turn.checks and all(check.status is Status.UNKNOWN for check in turn.checks):
        turn.decision, turn.why = Decision.ABSTAIN, "the output does not show whether the check passed"
    elif turn.sighting:
        turn.why = _why_silent(turn, turn.sighting)
    if notice := fatigue.first_notice(turn.session.fatigue):
        turn.said += (notice,)


def _most_urgent(turn: EventContext) -> Intervention | None:
    coaching = turn.world.settings.coach.enabled
    allowed = [proposal for proposal in turn.proposals if coaching or proposal.kind in _SAID_WITHOUT_COACHING]
    return min(allowed, key=lambda proposal: _MOST_URGENT_FIRST.index(proposal.kind), default=None)


def _say(turn: EventContext, message: Intervention) -> None:
    kind, task = message.kind, turn.task
    turn.said = (message,)
    if kind is InterventionKind.ESCALATE or (kind is InterventionKind.BUDGET and message.notice):
        turn.decision = Decision.ESCALATE
    elif kind is not InterventionKind.CONTEXT:
        turn.decision = Decision.REVISE
    if turn.critique and turn.critique.kind is kind:
        level = turn.critique.level
        turn.why = f"the same failure came back after attempt {level}" if level else "a new failure"
    turn.session.refusals += kind is InterventionKind.FALSE_CLAIM
    if task:
        task.interruptions += turn.decision is Decision.ESCALATE
        task.injected_characters += len(message.text)
        if kind is InterventionKind.BUDGET:
            task.budget_told = turn.budget_share


def _why_silent(turn: EventContext, sighting: FailedCheck) -> str:
    if turn.trial and turn.trial.withheld:
        return "the experiment withholds critiques from this episode"
    if sighting.episode.escalated:
        return "the user has already been told about this failure"
    if sighting.progress:
        return "still failing, but less than before"
    if all(red.baseline for red in sighting.episode.red):
        return "these failures were there before the first edit"
    return "an expected failure, or a second look at a known one"
