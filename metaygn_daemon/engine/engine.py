"""The core, joined to the database: an event is judged and committed before it is answered."""

import sqlite3
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

import msgspec
import structlog

from metaygn_daemon.clients import Client
from metaygn_daemon.coach import evolver
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts, World
from metaygn_daemon.model.effects import Effect
from metaygn_daemon.model.episodes import Episode, TaskOutcome
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.learning import PolicyOutcome, SkillRun, Trial
from metaygn_daemon.model.policy import Policy
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.verdicts import Verdict
from metaygn_daemon.session import lifecycle, tasks
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.history import StoredHistory
from metaygn_daemon.store.journal import Entry, Journal
from metaygn_daemon.store.learning import Learning
from metaygn_daemon.store.recovery import note_if_damaged
from metaygn_daemon.store.trajectories import TrajectoryLog

log = structlog.get_logger()

MOST_UNSAVED_EFFECTS = 500
SECONDS_BETWEEN_WARNINGS = 10 * 60


class Answer(msgspec.Struct):
    verdict: Verdict
    reply: dict[str, Any]
    task_ended: bool


class Engine:
    """The daemon and `replay` both judge through this. With no trajectory log, it keeps no events."""

    def __init__(
        self, world: World, connection: sqlite3.Connection, trajectories: TrajectoryLog | None
    ) -> None:
        self.world = world
        self.journal = Journal(connection)
        self.history = StoredHistory(connection)
        self.learning = Learning(connection)
        self.trajectories = trajectories
        self.stage_faults: Counter[str] = Counter()
        self.storage_fault: str | None = None
        self.trouble = ""  # with storage, found at start
        self._connection = connection
        self._unsaved: deque[tuple[str, Effect]] = deque(maxlen=MOST_UNSAVED_EFFECTS)
        self._unscored: deque[tuple[str, PolicyOutcome]] = deque(maxlen=MOST_UNSAVED_EFFECTS)
        self._warned_at: dict[str, float] = {}

    def session_of(self, event: Event, project: Callable[[str], str], *, demo: bool = False) -> Session:
        """`project` maps the folder of a new session's first event to its project."""
        policy, session = Policy(), None
        try:
            session = self.journal.find(event.session_id)
            if session is None and self.world.settings.learning.evolve and not demo:
                policy = evolver.policy_for(self.learning.population(), event.session_id)
        except sqlite3.Error as error:
            self._storage_failed(error)
        except msgspec.DecodeError:
            log.exception("a session's state is unreadable, so it starts afresh", session=event.session_id)
        if session is None:
            session = Session(id=event.session_id, client=event.client, project="", demo=demo, policy=policy)
            session.replayed = self.world.own_pid is None
            self.journal.adopt(session)
        if event.cwd and not session.project:
            lifecycle.set_project(session, project(event.cwd))
        return session

    def judge(self, client: Client, session: Session, event: Event, facts: Facts) -> Answer:
        return self.conclude(client, session, event, self.consider(session, event, facts))

    def consider(self, session: Session, event: Event, facts: Facts) -> runner.Step:
        step = runner.step(session, event, self.world, facts)
        verdict = step.verdict
        # Trouble that is over is told once. Having no storage at all is told again and again.
        trouble = "" if self.trajectories and self.trouble in self._warned_at else self.trouble
        for problem in filter(None, (trouble, facts.warning)):
            verdict.warning = verdict.warning or self._warning(problem)
        for stage, error in step.errors:
            self.stage_faults[stage] += 1
            log.error("stage failed", stage=stage, session=session.id, exc_info=error)
            verdict.warning = self._warning(f"its {stage} stage failed and was skipped") or verdict.warning
        return step

    def conclude(self, client: Client, session: Session, event: Event, step: runner.Step) -> Answer:
        verdict = step.verdict
        reply = client.reply(event, verdict)
        entry = Entry.of(event, step.seen, verdict, reply) if self.trajectories else None
        if not self._commit(session, step.effects, event, entry, same_ledger=step.same_ledger) and (
            warning := self._warning(f"it cannot save events ({self.storage_fault}). The guard still works")
        ):
            verdict.warning = warning
            reply = client.reply(event, verdict)
        return Answer(verdict, reply, TaskOutcome in map(type, step.effects))

    def end_task(self, session: Session) -> None:
        self._commit(session, tasks.end(session, session.last_seen))

    def repair(self) -> None:
        if self.trajectories:
            self.trajectories.repair()

    def seal(self) -> int:
        """Sign a batch of the episodes whose tasks have ended."""
        return self.trajectories.seal(tokens=self._tokens) if self.trajectories else 0

    def evolve(self) -> None:
        """Score policies on the tasks that have ended. Call it once their tokens are counted."""
        while self._unscored:
            session_id, outcome = self._unscored.popleft()
            began, ended = outcome.started_at, outcome.ended_at
            usage = self.history.usage(session_id, began, ended)
            fitness = evolver.fitness(
                verified=outcome.verified,
                tokens=usage.total if usage else None,
                seconds=ended - began if began and ended else None,
                interruptions=outcome.interruptions,
            )
            with self.learning.changing_population() as population:
                evolver.record(population, outcome.policy_number, fitness)

    def _tokens(self, episode: Episode) -> int | None:
        if episode.opened_at is None or episode.closed_at is None:
            return None
        usage = self.history.usage(episode.session_id, episode.opened_at, episode.closed_at)
        return usage.total if usage else None

    def _commit(
        self,
        session: Session,
        effects: list[Effect],
        event: Event | None = None,
        entry: Entry | None = None,
        *,
        same_ledger: bool = False,
    ) -> bool:
        if session.demo:
            effects = [effect for effect in effects if isinstance(effect, Episode | TaskOutcome)]
        elif session.replayed:  # the agent never heard us, so what it did next shows nothing about coaching
            effects = [
                effect for effect in effects if not isinstance(effect, Trial | SkillRun | PolicyOutcome)
            ]
        for effect in effects:
            self._unsaved.append((session.id, effect))
        try:
            with transaction(self._connection):
                number = self.journal.save(session, same_ledger=same_ledger)
                if event and entry:
                    self.journal.append(number, event, entry)
                for session_id, effect in self._unsaved:
                    self._apply(session_id, effect)
        except sqlite3.Error as error:
            self.journal.mark_unsaved(session.id)
            self._storage_failed(error)
            return False
        self._unsaved.clear()
        self.storage_fault = None
        return True

    def _apply(self, session_id: str, effect: Effect) -> None:
        self.history.remember(session_id, effect)
        match effect:
            case Episode() if self.trajectories:
                self.trajectories.hold(effect)
            case TaskOutcome() if self.trajectories:
                self.trajectories.release(effect)
            case Trial():
                self.learning.add_trial(session_id, effect)
            case SkillRun():
                self.learning.add_skill_run(session_id, effect)
            case PolicyOutcome() if self.world.settings.learning.evolve:
                self._unscored.append((session_id, effect))

    def _storage_failed(self, error: sqlite3.Error) -> None:
        if self.storage_fault is None:
            log.error("cannot use the database", error=str(error))
        damaged = note_if_damaged(self._connection, error)
        self.storage_fault = (
            "its database is damaged: restart it to begin a new one" if damaged else str(error)
        )

    def _warning(self, problem: str) -> str:
        """A fault is never hidden from the user, and never repeated at every call."""
        now = time.monotonic()
        if now - self._warned_at.get(problem, -SECONDS_BETWEEN_WARNINGS) < SECONDS_BETWEEN_WARNINGS:
            return ""
        self._warned_at[problem] = now
        return f"[MetaYGN fault] MetaYGN has a problem: {problem}. Run `metaygn doctor`."
