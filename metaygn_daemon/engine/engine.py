"""The core, joined to the database: an event is judged and committed before it is answered."""

import sqlite3
from collections.abc import Callable
from typing import Any

import msgspec
import structlog

from metaygn_daemon.clients import Client, claude_code
from metaygn_daemon.coach import evolver
from metaygn_daemon.engine import sealing
from metaygn_daemon.engine.faults import Faults
from metaygn_daemon.engine.neighbours import ReportedEdits
from metaygn_daemon.engine.recorder import Recorder, Write
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts, World
from metaygn_daemon.model.episodes import Episode, TaskOutcome
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.policy import Policy
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.verdicts import Verdict
from metaygn_daemon.session import lifecycle, tasks
from metaygn_daemon.store import checkouts
from metaygn_daemon.store.history import StoredHistory
from metaygn_daemon.store.journal import Entry, Journal, NewEvent
from metaygn_daemon.store.learning import Learning
from metaygn_daemon.store.trajectories import TrajectoryLog

log = structlog.get_logger()


class Answer(msgspec.Struct):
    verdict: Verdict
    reply: dict[str, Any]
    task_ended: bool


class Engine:
    """The daemon and `replay` both judge through this. With no trajectory log, it keeps no events."""

    def __init__(
        self,
        world: World,
        connection: sqlite3.Connection,
        trajectories: TrajectoryLog | None,
        trouble: str = "",
    ) -> None:
        self.world = world
        self.connection = connection
        self.trajectories = trajectories
        self.trouble = trouble  # with storage
        self.journal = Journal(connection)
        self.history = StoredHistory(connection)
        self.learning = Learning(connection)
        self.recorder = Recorder(connection, self.journal, trajectories)
        self.faults = Faults()
        self.reported_edits = ReportedEdits()

    def session_of(self, event: Event, project: Callable[[str], str], *, demo: bool = False) -> Session:
        """`project` maps the folder of a new session's first event to its project."""
        policy, session = Policy(), None
        try:
            session = self.journal.find(event.session_id)
            if session is None and self.world.settings.learning.evolve and not demo:
                policy = evolver.policy_for(self.learning.population(), event.session_id)
        except sqlite3.Error as error:
            self.recorder.note_fault(error)
        except msgspec.DecodeError:
            log.exception("a session's state is unreadable, so it starts afresh", session=event.session_id)
        if session is None:
            replayed = self.world.own_pid is None
            session = Session(
                id=event.session_id,
                client=event.client,
                project="",
                demo=demo,
                replayed=replayed,
                policy=policy,
            )
            self.journal.unload_resting()
            self.journal.adopt(session)
        # Other clients run Claude Code's hooks, and a session's first event may not show whose it is.
        if session.client == claude_code.NAME and event.client != session.client:
            lifecycle.set_client(session, event.client)
        if event.cwd and not session.project:
            lifecycle.set_project(session, project(event.cwd))
        return session

    def stop_saving(self, why: str) -> None:
        log.error("storage trouble", trouble=why)
        self.trajectories, self.trouble = None, f"{why}, so it saves nothing until you run `metaygn start`"

    def note_checkout(self, folder: str, repository: str) -> None:
        if self.recorder.fault:  # the next sweep notes it
            return
        try:
            checkouts.note_checkout(self.connection, folder, repository)
        except sqlite3.Error as error:
            self.recorder.note_fault(error)

    def judge(self, client: Client, session: Session, event: Event, facts: Facts) -> Answer:
        """For callers that have the facts at hand and hold up nobody."""
        facts = self.with_reported_edits(session, facts)
        return self.conclude(client, session, event, runner.step(session, event, self.world, facts))

    def with_reported_edits(self, session: Session, facts: Facts) -> Facts:
        paths = self.reported_edits.take(session)
        return msgspec.structs.replace(facts, reported_by_others=paths) if paths else facts

    def conclude(self, client: Client, session: Session, event: Event, step: runner.Step) -> Answer:
        """Commit a step, and word its reply."""
        verdict = step.verdict
        self.reported_edits.add(session, step.reported)
        verdict.warning = self._warning(session, event, step)
        reply = client.reply(event, verdict)
        warning = self._commit(session, event, step, reply)
        if warning:
            verdict.warning = warning
            reply = client.reply(event, verdict)
        return Answer(verdict, reply, TaskOutcome in map(type, step.effects))

    def end_task(self, session: Session) -> None:
        self.recorder.commit(Write(session, tasks.end(session, session.last_seen)))

    def seal(self) -> int:
        """Sign a batch of the episodes whose tasks have ended."""
        return sealing.seal(self.trajectories, self._tokens) if self.trajectories else 0

    async def seal_between_hooks(self) -> int:
        return await sealing.seal_between_hooks(self.trajectories, self._tokens) if self.trajectories else 0

    def evolve(self) -> None:
        """Score policies on the tasks that have ended. Call it once their tokens are counted."""
        unscored = self.recorder.unscored
        if not self.world.settings.learning.evolve:
            unscored.clear()
        while unscored:
            session_id, outcome = unscored[0]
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
            unscored.popleft()

    def _warning(self, session: Session, event: Event, step: runner.Step) -> str:
        warnings = [self.faults.note(stage, error, session.id) for stage, error in step.errors]
        # Trouble that is over is told once. Having no storage at all is told again and again.
        is_old_news = self.trajectories and self.faults.has_warned(self.trouble)
        if self.trouble and not is_old_news:
            warnings.append(self.faults.warning(self.trouble))
        if self.faults.news and event.kind is EventKind.PROMPT and not session.demo:
            warnings.append(self.faults.take_news())
        if step.problem:
            warnings.append(self.faults.warning(step.problem))
        return "\n".join(filter(None, warnings))

    def _commit(self, session: Session, event: Event, step: runner.Step, reply: dict[str, Any]) -> str:
        """Returns a warning if the event could not be saved. It is answered all the same."""
        write = Write(session, step.effects, changed=step.changed)
        try:
            if self.trajectories:
                write.event = NewEvent(
                    event.time, event.kind, Entry.of(event, step.seen, step.verdict, reply)
                )
            self.recorder.commit(write)
        except Exception as error:
            return self.faults.note("commit", error, session.id)
        if self.recorder.fault is None:
            return ""
        return self.faults.warning(
            f"it cannot save events ({self.recorder.fault}). The guard still works, and events are kept"
        )

    def _tokens(self, episode: Episode) -> int | None:
        if episode.opened_at is None or episode.closed_at is None:
            return None
        usage = self.history.usage(episode.session_id, episode.opened_at, episode.closed_at)
        return usage.total if usage else None
