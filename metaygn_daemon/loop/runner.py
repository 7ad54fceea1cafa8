"""One event's path through the twelve stages.

`step` updates the session in place, since copying it would cost more than all the stages together, and
returns everything else as data.
"""

import zlib
from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from metaygn_daemon.loop import topology
from metaygn_daemon.loop.context import EventContext, Facts, World
from metaygn_daemon.loop.records import Observation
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
from metaygn_daemon.loop.tasks import end_if_idle
from metaygn_daemon.model.checks import Check, Status
from metaygn_daemon.model.effects import Effect
from metaygn_daemon.model.episodes import Episode
from metaygn_daemon.model.events import Event, EventKind, ToolCall, ToolKind, ToolResult
from metaygn_daemon.model.session import Phase, Session
from metaygn_daemon.model.verdicts import Decision, GuardVerdict, Permission, Topology, Verdict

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

CALLS_REMEMBERED = 128
_GUARD_FAILED = GuardVerdict(
    Permission.ASK,
    "guard.failed",
    "MetaYGN could not finish checking this call, so a person should. `metaygn doctor` shows the fault.",
)
_WORST_FIRST = (Status.FAILED, Status.PASSED, Status.UNKNOWN)


class Consultation(Struct):
    """A hint in the verdict that a model teacher may improve on."""

    goal: str
    episode: Episode
    template_hint: str


class Step(Struct):
    verdict: Verdict
    effects: list[Effect]
    seen: list[Observation]
    errors: list[tuple[str, Exception]]  # by stage
    consultation: Consultation | None
    same_ledger: bool  # it is certain that the session's ledger did not change


def step(session: Session, event: Event, world: World, facts: Facts) -> Step:
    effects = end_if_idle(session, event.time)
    _note_event(session, event)
    place = world.place_of(session, event)
    errors: list[tuple[str, Exception]] = []
    turns, verdicts, seen = [], [], []
    for result in _unjudged_results(session, event) or [None]:
        turn = EventContext(
            session, event, result, world, facts, place, call=result.call if result else event.call
        )
        verdicts.append(_take(turn, errors))
        turns.append(turn)
        effects += turn.effects
        if turn.seen:
            seen.append(turn.seen)
    verdict = max(reversed(verdicts), key=_urgency) if verdicts[1:] else verdicts[0]
    if errors:
        verdict.faults = tuple(stage for stage, _ in errors)
    if session.phase is Phase.WORKING and session.plasticity_failure_count() >= session.policy.lock_in_at:
        session.phase = Phase.STUCK
    consultation = _consultation(turns, verdict) if verdict.interventions else None
    return Step(verdict, effects, seen, errors, consultation, not effects and _only_asks(turns[0], verdict))


def _only_asks(turn: EventContext, verdict: Verdict) -> bool:
    """A harmless call that has yet to run gives no stage anything to enter."""
    return (
        turn.event.kind is EventKind.TOOL_CALL
        and verdict.topology is Topology.SINGLE
        and not (turn.new_task or turn.facts.changed_by_others)
    )


def _urgency(verdict: Verdict) -> tuple[bool, bool]:
    return bool(verdict.interventions), bool(verdict.check)


def _consultation(turns: Sequence[EventContext], verdict: Verdict) -> Consultation | None:
    for turn in turns:
        if turn.sighting and turn.template_hint and turn.template_hint in verdict.message:
            return Consultation(
                turn.session.ledger.last_goal, turn.sighting.episode.record, turn.template_hint
            )
    return None


def _take(turn: EventContext, errors: list[tuple[str, Exception]]) -> Verdict:
    _run(OPENING, turn, errors)
    if turn.event.kind is EventKind.TOOL_CALL and not turn.guard and any(s == "assess" for s, _ in errors):
        turn.guard = _GUARD_FAILED
    route = topology.choose(turn)
    _run(ROUTES[route], turn, errors)
    if turn.guard and turn.guard.verdict is Permission.ASK:
        turn.session.phase = Phase.WAITING
    return Verdict(
        topology=route,
        stages=STAGE_NAMES[route],
        decision=Decision.STOP if turn.guard else turn.decision,
        guard=turn.guard,
        allow_code=turn.allow_code,
        check=min(turn.checks, key=_rank) if turn.checks else None,
        interventions=turn.said,
        plasticity_failure_count=turn.session.plasticity_failure_count(turn.event.agent_id),
        vector=turn.session.vector,
        why=turn.why,
    )


def _run(stages: list[Stage], turn: EventContext, errors: list[tuple[str, Exception]]) -> None:
    for name, stage in stages:
        try:
            stage(turn)
        except Exception as error:  # a fault of ours must not stop the agent
            errors.append((name, error))


def _note_event(session: Session, event: Event) -> None:
    session.event_count += 1
    session.model = event.model or session.model
    session.transcript = event.transcript or session.transcript
    if event.time is not None:
        session.started_at, session.last_seen = session.started_at or event.time, event.time
        if event.results or event.kind is EventKind.STOP:
            session.last_acted = event.time
    session.phase = _phase_after(event, session.phase)


def _phase_after(event: Event, phase: Phase) -> Phase:
    """Before any judgement: the learn stage says how a stop stands, and a lock-in makes working stuck."""
    match event.kind, phase:
        case EventKind.SESSION_END, _:
            return Phase.ENDED
        case EventKind.PROMPT | EventKind.TOOL_CALL | EventKind.TOOL_RESULT, _:
            return Phase.WORKING
        case (EventKind.WAITING, Phase.WORKING | Phase.STUCK) | (EventKind.SESSION_START, Phase.ENDED):
            return Phase.WAITING
    return phase


def _unjudged_results(session: Session, event: Event) -> Sequence[ToolResult | None]:
    """A result is judged at the first event that carries it."""
    if event.kind is EventKind.BACKGROUND_DONE:
        running = session.ledger.background
        return [
            structs.replace(result, call=ToolCall("Bash", ToolKind.SHELL, result.call.id, command))
            for result in event.results
            if (command := running.pop(result.call.id or "", None))
        ]
    fresh = []
    for result in event.results:
        if result.call.id is None:
            if event.kind is not EventKind.TOOL_BATCH or result.failed:
                fresh.append(result)
        elif (checksum := zlib.crc32(result.call.id.encode())) not in session.reported:
            session.reported.append(checksum)
            fresh.append(result)
    del session.reported[:-CALLS_REMEMBERED]
    return fresh


def _rank(check: Check) -> int:
    return _WORST_FIRST.index(check.status)
