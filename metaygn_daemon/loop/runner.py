"""One event's path through the twelve stages.

`step` updates the session in place, since copying it would cost more than all the stages together, and
returns everything else as data.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from metaygn_daemon.loop import collecting, topology, waiting
from metaygn_daemon.loop.context import EventContext, Facts, World
from metaygn_daemon.loop.stages import (
    act,
    assess,
    budget,
    calibrate,
    classify,
    compact,
    competence,
    decide,
    learn,
    strategy,
    tool_need,
    verify,
)
from metaygn_daemon.model.checks import Check, Status
from metaygn_daemon.model.effects import Effect
from metaygn_daemon.model.episodes import Action, Episode, Observation
from metaygn_daemon.model.events import Event, EventKind, ToolResult
from metaygn_daemon.model.session import Changed, Ledger, Session
from metaygn_daemon.model.verdicts import Decision, Topology, Verdict
from metaygn_daemon.session import episode_records, lifecycle, tasks

Stage = tuple[str, Callable[[EventContext], None]]

OPENING: list[Stage] = [("classify", classify.run), ("assess", assess.run)]
_JUDGING: list[Stage] = [
    ("competence", competence.run),
    ("tool_need", tool_need.run),
    ("budget", budget.run),
    ("strategy", strategy.run),
    ("act", act.run),
    ("verify", verify.run),
    ("calibrate", calibrate.run),
]
_SECOND_OPINION: list[Stage] = [("verify", verify.run_strictly), ("calibrate", calibrate.run_strictly)]
_CLOSING: list[Stage] = [("compact", compact.run), ("decide", decide.run), ("learn", learn.run)]
ROUTES: dict[Topology, list[Stage]] = {
    Topology.SINGLE: [("act", act.run), ("decide", decide.run)],
    Topology.VERTICAL: _JUDGING + _CLOSING,
    Topology.HORIZONTAL: _JUDGING + _SECOND_OPINION + _CLOSING,
}
STAGE_NAMES = {route: tuple(name for name, _ in OPENING + stages) for route, stages in ROUTES.items()}

_WORST_FIRST = (Status.FAILED, Status.PASSED, Status.UNKNOWN)


class Consultation(Struct):
    """A hint in the verdict that a model teacher may improve on."""

    goal: str
    episode: Episode
    template_hint: str
    facts: list[str]


class Step(Struct):
    verdict: Verdict
    effects: list[Effect]
    seen: list[Observation]
    errors: list[tuple[str, Exception]]  # by stage
    consultation: Consultation | None
    changed: Changed = Changed.EPISODES
    reported: list[str] = []  # files that it says it edited, and that no snapshot shows
    problem: str = ""  # found while the facts were gathered, for the person to know


def step(session: Session, event: Event, world: World, facts: Facts) -> Step:
    effects = tasks.end_if_idle(session, event.time)
    lifecycle.note_event(session, event)
    lifecycle.note_workspace(session, facts.workspace)
    place = world.place_of(session, event)
    before = _outline(session.ledger)
    errors: list[tuple[str, Exception]] = []
    contexts, verdicts, seen, reported = [], [], [], []
    for result in _new_results(session, event) or [None]:
        call = result.call if result else event.call
        context = EventContext(session, event, result, world, facts, place, call)
        verdicts.append(_judge(context, errors))
        contexts.append(context)
        facts = _less_what_was_entered(facts)
        effects += context.effects
    verdict = verdicts[0] if len(verdicts) == 1 else max(reversed(verdicts), key=_urgency)
    for context in contexts:
        _withdraw_unsaid(context, verdict)
        if context.seen:
            seen.append(context.seen)
        if context.edits:
            reported += [edit.path for edit in context.edits if edit.change is None]
    if errors:
        verdict.faults = tuple(stage for stage, _ in errors)
    lifecycle.note_if_stuck(session)
    changed = Changed.EPISODES if effects or len(contexts) > 1 else _changed_by(contexts[0], before)
    return Step(
        verdict, effects, seen, errors, _consultation(contexts, verdict), changed, reported, facts.warning
    )


def catch_up(session: Session, event: Event, world: World, facts: Facts) -> None:
    """Enter what has changed since the session's last event, and judge nothing."""
    context = EventContext(session, event, None, world, facts, world.place_of(session, event))
    for stage in (tool_need.run, act.run, verify.run, verify.run_strictly):
        stage(context)


def give_up(session: Session, event: Event, world: World, error: Exception) -> Step:
    """The step for an event that could not be brought to the stages, or not in time. It reads none of it."""
    lifecycle.note_event(session, event)
    context = EventContext(session, event, None, world, Facts(), world.place_of(session, event), event.call)
    errors = [("engine", error)]
    if event.call:
        context.seen = Observation(Action(event.call.name), event.call.id)
        _run([("assess", assess.ask_unchecked)], context, errors)
    verdict = _verdict(context, Topology.SINGLE, stages=())
    verdict.faults = ("engine",)
    return Step(verdict, context.effects, [context.seen] if context.seen else [], errors, None)


def _new_results(session: Session, event: Event) -> Sequence[ToolResult | None]:
    if not event.results:
        return ()
    if event.kind is EventKind.BACKGROUND_DONE:
        runs = (collecting.reported_run(session.ledger, result) for result in event.results)
        return [run for run in runs if run]
    results = lifecycle.take_new_results(session, event)
    if not session.ledger.background:
        return results
    return [collecting.reported_run(session.ledger, result) or result for result in results]


def _less_what_was_entered(facts: Facts) -> Facts:
    """The first of an event's results takes in all the news."""
    if facts.proofs:
        facts = structs.replace(facts, proofs=())
    if facts.workspace and facts.workspace.changes:
        facts = structs.replace(
            facts, workspace=structs.replace(facts.workspace, changes=(), restorations=())
        )
    return structs.replace(facts, reported_by_others=()) if facts.reported_by_others else facts


def _outline(ledger: Ledger) -> object:
    """It differs once a field of the ledger or of its task is set, but not when a collection is added to."""
    return structs.astuple(ledger), ledger.task and structs.astuple(ledger.task)


def _changed_by(context: EventContext, outline_before: object) -> Changed:
    """Most events are reads, or calls that have yet to run, and need only a part of the session saved."""
    facts, workspace = context.facts, context.facts.workspace
    has_news = facts.proofs or facts.reported_by_others or (workspace and workspace.changes)
    if has_news or context.new_task or context.guard or context.proposals or context.examined_failure:
        return Changed.EPISODES
    if context.event.kind is EventKind.TOOL_CALL:
        return Changed.SESSION if _outline(context.session.ledger) == outline_before else Changed.LEDGER
    return Changed.LEDGER if context.topology is Topology.SINGLE else Changed.EPISODES


def _urgency(verdict: Verdict) -> tuple[bool, bool]:
    return bool(verdict.interventions), bool(verdict.check)


def _withdraw_unsaid(context: EventContext, verdict: Verdict) -> None:
    """An event with several results gets one reply, and a record keeps only what the agent heard."""
    if context.failed and context.critique and context.said != verdict.interventions:
        episode_records.withdraw_critique(context.failed.episode.record, context.critique)


def _consultation(contexts: Sequence[EventContext], verdict: Verdict) -> Consultation | None:
    for context in contexts:
        hint = context.template_hint
        if context.failed and hint and hint in verdict.message:
            goal, record = context.session.ledger.last_goal, context.failed.episode.record
            return Consultation(goal, record, hint, context.failure_facts)
    return None


def _judge(context: EventContext, errors: list[tuple[str, Exception]]) -> Verdict:
    _run(OPENING, context, errors)
    guard_failed = errors and "assess" in dict(errors) and not context.guard
    if guard_failed and context.event.call:
        _run([("assess", assess.ask_unchecked)], context, errors)
    context.topology = route = topology.choose(context)
    _run(ROUTES[route], context, errors)
    return _verdict(context, route, STAGE_NAMES[route])


def _verdict(context: EventContext, route: Topology, stages: tuple[str, ...]) -> Verdict:
    if wait := waiting.new_wait(context):
        lifecycle.note_wait(context.session, wait)
    said, muted = context.said, context.world.settings.coach.mute
    return Verdict(
        topology=route,
        stages=stages,
        decision=Decision.STOP if context.guard else context.decision,
        guard=context.guard,
        allow_code=context.allow_code,
        approved=context.approved,
        check=_reported_check(context),
        interventions=tuple(each for each in said if each.kind not in muted) if muted else said,
        plasticity_failure_count=context.session.plasticity_failure_count(context.event.agent_id),
        vector=context.session.vector,
        why=context.why,
    )


def _reported_check(context: EventContext) -> Check | None:
    """Sending a check to the background is not yet its result."""
    if not context.checks or (context.result and context.result.in_background):
        return None
    return min(context.checks, key=_rank)


def _run(stages: list[Stage], context: EventContext, errors: list[tuple[str, Exception]]) -> None:
    for name, stage in stages:
        try:
            stage(context)
        except Exception as error:  # a fault of ours must not stop the agent
            errors.append((name, error))


def _rank(check: Check) -> int:
    return _WORST_FIRST.index(check.status)
