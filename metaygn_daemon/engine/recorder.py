"""Commit each event with its effects. While the database takes no writes, keep them until it does."""

import asyncio
import sqlite3
from collections import deque
from itertools import islice

import structlog
from msgspec import Struct

from metaygn_daemon.model.effects import Effect
from metaygn_daemon.model.episodes import Episode, TaskOutcome
from metaygn_daemon.model.learning import PolicyOutcome, SkillRun, Trial
from metaygn_daemon.model.session import Changed, Session
from metaygn_daemon.store.database import is_locked_out, lock_patience, set_lock_patience, transaction
from metaygn_daemon.store.history import StoredHistory
from metaygn_daemon.store.journal import Journal, NewEvent
from metaygn_daemon.store.learning import Learning
from metaygn_daemon.store.recovery import note_if_damaged
from metaygn_daemon.store.trajectories import TrajectoryLog

log = structlog.get_logger()

MOST_KEPT = 20_000  # events, of a few kilobytes each; past this, only effects and the sessions' state are
PER_TRANSACTION = 100


class Write(Struct):
    session: Session
    effects: list[Effect]
    event: NewEvent | None = None
    changed: Changed = Changed.EPISODES


class Recorder:
    def __init__(
        self, connection: sqlite3.Connection, journal: Journal, trajectories: TrajectoryLog | None
    ) -> None:
        self.fault: str | None = None  # why the latest write failed
        self.unscored: deque[tuple[str, PolicyOutcome]] = deque(maxlen=MOST_KEPT)  # by session
        self._connection, self._journal, self._trajectories = connection, journal, trajectories
        self._history, self._learning = StoredHistory(connection), Learning(connection)
        self._patience = lock_patience(connection)
        self._backlog: deque[Write] = deque()

    def commit(self, write: Write) -> None:
        write.effects = worth_keeping(write.session, write.effects)
        if len(self._backlog) >= MOST_KEPT:
            write.event = None
        is_news = write.event or write.effects or not self._journal.is_unsaved(write.session.id)
        if is_news:
            self._backlog.append(write)
        self._flush()
        if self._backlog:
            self._journal.mark_unsaved(write.session)

    async def catch_up(self) -> bool:
        """Commit all that was kept, with hooks answered in between. Returns whether that succeeded."""
        while self._backlog:
            self._flush()
            if self.fault:
                return False
            await asyncio.sleep(0)
        return True

    def _flush(self) -> None:
        """Try to commit the oldest writes."""
        batch = list(islice(self._backlog, PER_TRANSACTION))
        try:
            with transaction(self._connection):
                for write in batch:
                    self._apply(write)
        except sqlite3.Error as error:
            for write in batch:
                self._journal.mark_unsaved(write.session)
            self.note_fault(error)
            return
        except Exception:
            self._drop(batch)  # a write that a bug spoils must not hold up those behind it
            raise
        self._drop(batch)
        for write in batch:
            for effect in write.effects:
                if isinstance(effect, PolicyOutcome):
                    self.unscored.append((write.session.id, effect))
        if not self._backlog:
            self._journal.mark_all_saved()
        if self.fault:
            self.fault = None
            set_lock_patience(self._connection, self._patience)

    def note_fault(self, error: sqlite3.Error) -> None:
        if self.fault is None:
            log.error("cannot use the database", error=str(error))
        self.fault = str(error)
        if is_locked_out(error):
            self.fault = "another program has locked its database"
            set_lock_patience(self._connection, 0)  # one event has waited for it, and no other should
        elif note_if_damaged(self._connection, error):
            self.fault = "its database is damaged: restart it to begin a new one"

    def _drop(self, batch: list[Write]) -> None:
        for _ in batch:
            self._backlog.popleft()

    def _apply(self, write: Write) -> None:
        number = self._journal.save(write.session, write.changed)
        if write.event:
            self._journal.append(number, write.event)
        for effect in write.effects:
            self._history.remember(write.session.id, effect)
            match effect:
                case Episode() if self._trajectories:
                    self._trajectories.hold(effect)
                case TaskOutcome() if self._trajectories:
                    self._trajectories.release(effect)
                case Trial():
                    self._learning.add_trial(write.session.id, effect)
                case SkillRun():
                    self._learning.add_skill_run(write.session.id, effect)


def worth_keeping(session: Session, effects: list[Effect]) -> list[Effect]:
    if session.demo:
        return [effect for effect in effects if isinstance(effect, Episode | TaskOutcome)]
    if session.replayed:  # the agent never heard us, so what it did next shows nothing about coaching
        return [effect for effect in effects if not isinstance(effect, Trial | SkillRun | PolicyOutcome)]
    return effects
